package search_test

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"glassbox/internal/search"
)

func bracketed(pieces []search.Piece) string {
	var text strings.Builder
	for _, piece := range pieces {
		if piece.Marked {
			piece.Text = "[" + piece.Text + "]"
		}
		text.WriteString(piece.Text)
	}
	return text.String()
}

var unbracket = strings.NewReplacer("[", "", "]", "")

func TestWhatAQueryMarks(t *testing.T) {
	for _, c := range [][2]string{
		{"CAFE creme", "[Café] [Crème]"},
		{"café", "[cafe\u0301]!"},
		{"strasse lodz oeuvre", "[Straße] [Łódź] [Œuvre]"},
		{"istanbul isik", "[İSTANBUL] [ışık]"},
		{"ΟΔΟΣ елка", "[οδός] [Ёлка]"},
		{"tieng viet", "[Tiếng] [Việt]"},
		{"abc123 file", "[ＡＢＣ１２３] [ﬁle]"},
		{"محمد שלום", "[مُحَمَّد] [שָׁלוֹם]"},
		{"हिन्दी", "[हिन्दी] भाषा"},
		{"ガイド", "旅行[ｶﾞｲﾄﾞ]です"},
		{"コーヒー", "朝の[コーヒー]を"},
		{"東京", "私は[東京]都に住む"},
		{"猫", "[猫]和小[猫]都是[猫]科"},
		{"go语言", "学[Go语言]吧"},
		{"서울", "[서울]에서"},
		{"한", "[\u1112\u1161\u11ab]글"},
		{"ข้าว", "กิน[ข้าว]แล้ว"},
		{"ก", "[กิ]น"},
		{"glassbox 🎉", "[Glassbox]™ [🎉]"},
		{"cooperate", "[co\u00adoperate]"},
		{"don't", "I [don’t]"},
		{"max_retries parseHTTP", "[MAX_RETRIES] = [parseHTTPRequest]()"},
		{"db/chatdb/tx.go", "/src/[db/chatdb/tx.go]:12"},
		{"ada@example.com", "<[Ada@Example.com]>"},
		{"3.14 c++", "[3.14] in [C++], not C"},
		{"“red fox” jum", "fox red, [red\nfox] [jumps]"},
		{`"red fox`, "a [red fox]"},
		{`!a & (b:* | \`, "[a] [b]"},
	} {
		query, text := search.Parse(c[0]), unbracket.Replace(c[1])
		if got := bracketed(query.Snippet(text)); got != c[1] || !query.Matches(text) {
			t.Errorf("%q marks %q and matches %v, want %q", c[0], got, query.Matches(text), c[1])
		}
	}
}

func TestWhatAQueryDoesNotMatch(t *testing.T) {
	for _, c := range [][2]string{
		{"red cat", "red fox"}, {"jum fox", "fox jumps"}, {"ju", "jumps"}, {`"jum"`, "jumps"}, {`"red fox"`, "fox red"},
		{"東京都", "東京と京都"}, {"東京", "東、京"}, {"カイト", "ガイド"}, {"ข้าว", "ขาว"}, {"काम", "कम"},
		{"c++", "C and C#"}, {"3.14", "14 of 3"}, {"", "anything"}, {`?! "" %_`, "?! %_"},
	} {
		if search.Parse(c[0]).Matches(c[1]) {
			t.Errorf("%q matches %q", c[0], c[1])
		}
	}
}

func TestASnippetShowsWhereTheTermsMeet(t *testing.T) {
	filler := strings.Repeat("filler ", 500)
	got := bracketed(search.Parse("red fox").Snippet("red " + filler + "the fox is red " + filler))
	if !strings.HasPrefix(got, "… filler") || !strings.HasSuffix(got, "filler…") || !strings.Contains(got, "the [fox] is [red]") || len(got) > 300 {
		t.Errorf("the snippet is %q", got)
	}
	word := strings.Repeat("é", 3000)
	if got := bracketed(search.Parse(word).Snippet(filler + word)); !strings.HasSuffix(got, "éé]…") || len(got) > 300 {
		t.Errorf("the snippet of a long word is %q", got)
	}
}

func TestAnyWordsOfATextFindIt(t *testing.T) {
	alphabet := []string{"a", "B", "é", "\u0301", "ß", "7", "½", "™", "+", "#", "'", `\`, "%", "_", "東", "京", "ｶ", "ﾞ", "한", "ก", "ิ", "🎉", "\u200d", "\xff", "\x00", " ", " ", " ", "ﷺ"}
	random := rand.New(rand.NewPCG(1, 1))
	for range 500 {
		var built strings.Builder
		for range random.IntN(400) {
			built.WriteString(alphabet[random.IntN(len(alphabet))])
		}
		text := built.String()
		fields, words := strings.Fields(text+" a"), search.Words(text)
		if strings.ContainsAny(words, "'\\%_*@\x00") || strings.Contains(words, "  ") || !utf8.ValidString(words) {
			t.Fatalf("%q has the words %q", text, words)
		}
		text += " a"
		typed := fields[random.IntN(len(fields))]
		query := search.Parse(typed)
		if query.Empty() {
			continue
		}
		pieces := query.Snippet(text)
		shown := strings.Trim(unbracket.Replace(bracketed(pieces)), "…")
		if !query.Matches(text) || !strings.Contains(text, shown) || !slices.ContainsFunc(pieces, func(p search.Piece) bool { return p.Marked }) {
			t.Fatalf("%q in %q gives %q", typed, text, bracketed(pieces))
		}
		for _, key := range query.Terms[0].Keys() {
			if needle := " " + key.Lexeme; !strings.Contains(search.Words(text), needle+" ") && (!key.Prefix || !strings.Contains(search.Words(text), needle)) {
				t.Fatalf("%q needs the key %v, which %q lacks", typed, key, text)
			}
		}
	}
}
