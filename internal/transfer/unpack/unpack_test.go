package unpack

import (
	"archive/zip"
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
)

func split(r io.Reader) (found []string, err error) {
	for values := NewValues(r); ; {
		value, err := values.Next()
		if err != nil {
			return found, err
		} else if value.TooLarge {
			value.JSON = "large"
		}
		found = append(found, value.JSON)
	}
}

func TestValuesGoOnPastOneThatIsBad(t *testing.T) {
	for _, c := range []struct {
		in, want string
		err      error
	}{
		{"\uFEFF [ {\"a\":\"]}\\\"\\\\\"}, 7,\"x,\" ,{bad},[[]]]\n", `{"a":"]}\"\\"}|7|"x," |{bad}|[[]]`, io.EOF},
		{"\xff\xfe[\x00{\x00\xe9\x00}\x00]\x00", "{é}", io.EOF},
		{"{}\r\n{}\r\n", "{}|{}", io.EOF},
		{`[{},{"a":[`, "{}", ErrCutOff},
		{`[{},`, "{}", ErrCutOff},
		{`<html>`, "", ErrNotJSON},
		{"[" + strings.Repeat("[", maxDepth+1) + strings.Repeat("]", maxDepth+1) + ",{}]", "large|{}", io.EOF},
		{"[[" + strings.Repeat("0,", maxMembers+1) + "0],{}]", "large|{}", io.EOF},
	} {
		if got, err := split(strings.NewReader(c.in)); strings.Join(got, "|") != c.want || !errors.Is(err, c.err) {
			t.Errorf("%.40q gave %.80q, %v", c.in, got, err)
		}
	}
}

// FuzzValues holds the splitter to the standard decoder.
func FuzzValues(f *testing.F) {
	for _, seed := range []string{`[]`, `[{"a":"\\"},["]"],null, "\"" ,-1]`, `[}]`, `]`, `[{"a":1`, "\xfe\xff\x00"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, in string) {
		got, err := split(iotest.OneByteReader(strings.NewReader(in)))
		if whole, wholeErr := split(strings.NewReader(in)); !slices.Equal(got, whole) || !errors.Is(err, wholeErr) {
			t.Errorf("byte by byte it gave %q, %v; and whole %q, %v", got, err, whole, wholeErr)
		}
		if !errors.Is(err, io.EOF) && !errors.Is(err, ErrCutOff) && !errors.Is(err, ErrNotJSON) {
			t.Errorf("the refusal is not in words for people: %v", err)
		}
		var want []json.RawMessage
		if json.Unmarshal([]byte(in), &want) != nil || want == nil {
			return
		}
		if !errors.Is(err, io.EOF) || !slices.EqualFunc(got, want, func(a string, b json.RawMessage) bool { return strings.TrimSpace(a) == string(b) }) {
			t.Errorf("got %q, %v; want %q", got, err, want)
		}
	})
}

// zipOf takes names and contents in turn.
func zipOf(t testing.TB, files ...string) string {
	var packed bytes.Buffer
	archive := zip.NewWriter(&packed)
	for file := range slices.Chunk(files, 2) {
		w, err := archive.Create(file[0])
		if err == nil {
			_, err = io.WriteString(w, file[1])
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	if err := archive.Close(); err != nil {
		t.Fatal(err)
	}
	return packed.String()
}

// declaring is a ZIP of files that each hold content, and claim a size.
func declaring(t *testing.T, content string, sizes ...uint64) string {
	var packed bytes.Buffer
	archive := zip.NewWriter(&packed)
	for _, size := range sizes {
		w, err := archive.CreateRaw(&zip.FileHeader{Name: "a.json", CompressedSize64: uint64(len(content)), UncompressedSize64: size})
		if err == nil {
			_, err = io.WriteString(w, content)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	if err := archive.Close(); err != nil {
		t.Fatal(err)
	}
	return packed.String()
}

// contents reads every JSON file of an input as far as it can be.
func contents(t testing.TB, in string) (found []string, broken []string, err error) {
	export, err := Open(strings.NewReader(in), int64(len(in)))
	if err != nil {
		return nil, nil, err
	}
	defer func() { _ = export.Close() }()
	for _, file := range export.JSON {
		var data []byte
		content, err := file.Open()
		if err == nil {
			data, err = io.ReadAll(content)
		}
		if int64(len(data)) > file.Size {
			t.Errorf("%s gave %d bytes, and was counted as %d", file.Name, len(data), file.Size)
		}
		if Damaged(err) {
			data = append(data, " damaged"...)
		}
		found = append(found, file.Name+"="+string(data))
	}
	return found, export.Broken, nil
}

func TestJSONIsFoundThroughNestedAndBrokenZIPs(t *testing.T) {
	inner := zipOf(t, "conversations-000.json", "[1]", `dir\conversations-001.JSON`, "[2]")
	whole := zipOf(t, "photo.png", "x", "__MACOSX/._a.json", "x", "part.zip", inner, "c/conversation.json", "[3]", "c/attachments/export.json", "[4]")
	want := []string{"conversations-000.json=[1]", "dir/conversations-001.JSON=[2]", "c/conversation.json=[3]"}
	if got, broken, err := contents(t, whole); !slices.Equal(got, want) || broken != nil || err != nil {
		t.Errorf("got %q, %q, %v", got, broken, err)
	}
	cut := whole[:strings.Index(whole, "c/attachments")]
	if got, broken, err := contents(t, cut); !slices.Equal(got, want) || !slices.Equal(broken, []string{""}) || err != nil {
		t.Errorf("cut off, it gave %q, %q, %v", got, broken, err)
	}
}

func TestTooMuchIsRefusedBeforeItIsUnpacked(t *testing.T) {
	deep := zipOf(t, "a.json", "[]")
	for range maxNesting {
		deep = zipOf(t, "a.zip", deep)
	}
	half := declaring(t, "[]", MaxBytes/2+1)
	for name, c := range map[string]struct {
		in   string
		want error
	}{
		"one file":       {declaring(t, "[]", MaxBytes+1), ErrTooLarge},
		"an overflow":    {declaring(t, "[]", 1<<63, 1<<63), ErrTooLarge},
		"two inner ZIPs": {zipOf(t, "a.zip", half, "b.zip", half), ErrTooLarge},
		"nesting":        {deep, errTooDeep},
	} {
		if _, _, err := contents(t, c.in); !errors.Is(err, c.want) {
			t.Errorf("%s: got %v", name, err)
		}
	}
	if got, _, err := contents(t, declaring(t, strings.Repeat(" ", 100_000), 2)); err != nil || !slices.Equal(got, []string{"a.json= damaged"}) {
		t.Errorf("a file longer than it declares gave %.40q, %v", got, err)
	}
	// Without its directory a ZIP declares nothing.
	headless := zipOf(t, "a.json", strings.Repeat(" ", 100_000))
	small := &Export{room: 50_000, listRoom: maxListBytes}
	if err := small.addZIP("", io.NewSectionReader(strings.NewReader(headless), 0, int64(len(headless)-30)), 1); !errors.Is(err, ErrTooLarge) {
		t.Errorf("a ZIP without its directory gave %v", err)
	}
}

// FuzzOpen checks that no file gives more than was counted for it, and that damage is never taken for the server's fault.
func FuzzOpen(f *testing.F) {
	whole := zipOf(f, "a.json", "[{}]", "b.zip", zipOf(f, "c.json", "[{},{}]"))
	for at := 4; at < len(whole); at += 3 {
		f.Add(whole[:at])
		f.Add(whole[:at] + "\xff" + whole[at+1:])
	}
	f.Fuzz(func(t *testing.T, in string) {
		if _, _, err := contents(t, in); err != nil && !errors.Is(err, ErrTooLarge) && !errors.Is(err, errTooDeep) {
			t.Error(err)
		}
	})
}
