package transfer

import (
	"cmp"
	"fmt"
	"path"
	"regexp"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"glassbox/internal/chat"
)

// maxStemBytes keeps a path in the ZIP short enough for Windows to unpack.
const maxStemBytes = 70

// deviceName matches what Windows takes for a device, whatever the extension.
var deviceName = regexp.MustCompile(`(?i)^(con|prn|aux|nul|com\d|lpt\d)$`)

// safeName keeps the letters and digits of any script, and nothing that a file system, a shell or a header gives a meaning to.
func safeName(text string) string {
	name := strings.Join(strings.FieldsFunc(norm.NFC.String(text), func(r rune) bool {
		return !unicode.In(r, unicode.Letter, unicode.Number, unicode.Mark) && r != '-' && r != '_'
	}), " ")
	name = strings.Trim(strings.ToValidUTF8(name[:min(len(name), maxStemBytes)], ""), " -")
	if deviceName.MatchString(name) {
		name += "_"
	}
	return name
}

func titleName(c chat.Conversation) string { return cmp.Or(safeName(string(c.Title)), "Conversation") }

// names counts those given out in one folder, ignoring case as many file systems do.
type names map[string]int

// unique numbers a repeated name, in brackets that no safe name holds.
func (n names) unique(stem, extension string) string {
	key := strings.ToLower(stem + extension)
	if n[key]++; n[key] > 1 {
		return fmt.Sprintf("%s (%d)%s", stem, n[key], extension)
	}
	return stem + extension
}

func (n names) forFile(name string) string {
	extension := path.Ext(name)
	stem := cmp.Or(safeName(strings.TrimSuffix(name, extension)), "file")
	if extension = safeName(extension); extension != "" {
		extension = "." + extension
	}
	return n.unique(stem, extension)
}
