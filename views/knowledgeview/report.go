package knowledgeview

import (
	"fmt"
	"slices"
	"strings"

	"glassbox/internal/corpus"
	"glassbox/views/ui"
)

// A report travels in a cookie, which holds about 3,000 bytes of text. These share that out.
const (
	refusalRoom = 1500
	listRoom    = 400
)

// Report says what became of the files of one upload.
type Report struct {
	added                 int
	replacing, duplicates []string
	refusals              []refusal
	brokeOff              string
}

// refusal is the files that were left out for one reason.
type refusal struct {
	reason string
	names  []string
}

// Add notes a file that the base now holds.
func (r *Report) Add(name string, added corpus.Added) {
	switch {
	case added.Duplicate && added.Name != name:
		r.duplicates = append(r.duplicates, "“"+name+"” (as “"+added.Name+"”)")
	case added.Duplicate:
		r.duplicates = append(r.duplicates, "“"+name+"”")
	case added.Replaces != "":
		r.replacing = append(r.replacing, "“"+name+"”")
		fallthrough
	default:
		r.added++
	}
}

// Refuse notes a file that was left out, and why.
func (r *Report) Refuse(name, reason string) {
	i := slices.IndexFunc(r.refusals, func(other refusal) bool { return other.reason == reason })
	if i < 0 {
		i, r.refusals = len(r.refusals), append(r.refusals, refusal{reason: reason})
	}
	r.refusals[i].names = append(r.refusals[i].names, "“"+name+"”")
}

// BrokeOff notes why the rest of the upload was not read.
func (r *Report) BrokeOff(reason string) { r.brokeOff = reason }

// Empty reports whether no file has been noted.
func (r *Report) Empty() bool { return r.added+len(r.duplicates)+len(r.refusals) == 0 }

// Whole reports whether files came, and the base holds them all.
func (r *Report) Whole() bool { return !r.Empty() && len(r.refusals) == 0 && r.brokeOff == "" }

// String is the report, a line for each thing that happened.
func (r *Report) String() string {
	if r.Empty() {
		return "Choose one or more files to upload."
	}
	lines := []string{"Nothing was added."}
	if r.added > 0 {
		lines[0] = "Added " + ui.Count(r.added, "document") + "."
	}
	for _, refused := range r.refusals {
		lines = append(lines, "Left out: "+some(refused.names, refusalRoom/len(r.refusals)-len(refused.reason))+". "+refused.reason)
	}
	if r.brokeOff != "" {
		lines = append(lines, "Any later files were left out. "+r.brokeOff)
	}
	if len(r.replacing) > 0 {
		lines = append(lines, "Replacing an earlier version: "+some(r.replacing, listRoom)+".")
	}
	if len(r.duplicates) > 0 {
		lines = append(lines, "Already here, and stored once: "+some(r.duplicates, listRoom)+".")
	}
	return strings.Join(lines, "\n")
}

// some lists the names that fit in room bytes, and counts the rest.
func some(names []string, room int) string {
	for i, name := range names {
		if room -= len(name) + len(", "); room >= 0 {
			continue
		} else if i == 0 {
			return ui.Count(len(names), "file")
		}
		return fmt.Sprintf("%s and %d more", strings.Join(names[:i], ", "), len(names)-i)
	}
	return strings.Join(names, ", ")
}
