// Package report holds what an import did, and words it for the page and the command line alike. It is pure.
package report

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
)

// Fate is what became of one conversation.
type Fate string

// The fates.
const (
	Imported Fate = "imported"
	// Updated means that it was here, and has gained messages.
	Updated Fate = "updated"
	Known   Fate = "known"
	Skipped Fate = "skipped"
)

// Fates lists the fates, with the one that needs reading first.
func Fates() []Fate { return []Fate{Skipped, Imported, Updated, Known} }

// Label names the fate to a person.
func (f Fate) Label() string {
	return map[Fate]string{Imported: "Imported", Updated: "Updated", Known: "Already here", Skipped: "Skipped"}[f]
}

// ListedSkips is how many skipped conversations a report names. It counts them all.
const ListedSkips = 1000

// Entry is one conversation's line.
type Entry struct {
	// N rises through the file.
	N    int64
	Fate Fate
	// ConversationID is empty for one that was skipped.
	ConversationID string
	Title, Detail  string
}

// Tally sums an import so far.
type Tally struct {
	// Read counts the values and faults of the input that have been dealt with.
	Read     int64        `json:"read"`
	Percent  int          `json:"percent"`
	Counts   map[Fate]int `json:"counts,omitempty"`
	Messages int          `json:"messages"`
	Sources  []string     `json:"sources,omitempty"`
	// Omitted counts what could not come along, by a noun that takes an s.
	Omitted map[string]int `json:"omitted,omitempty"`
	// Faults say, in sentences, which parts of the input could not be read.
	Faults []string `json:"faults,omitempty"`
}

// Clone is a copy that can be added to.
func (t Tally) Clone() Tally {
	counts, omitted := map[Fate]int{}, map[string]int{}
	maps.Copy(counts, t.Counts)
	maps.Copy(omitted, t.Omitted)
	t.Counts, t.Omitted, t.Sources, t.Faults = counts, omitted, slices.Clone(t.Sources), slices.Clone(t.Faults)
	return t
}

// Added reports whether the import brought anything new.
func (t Tally) Added() bool { return t.Counts[Imported]+t.Counts[Updated] > 0 }

// Fruitless reports whether no conversation of the input is here, from now or from before.
func (t Tally) Fruitless() bool { return !t.Added() && t.Counts[Known] == 0 }

// Partial reports whether any conversation was left behind, or may have been.
func (t Tally) Partial() bool { return t.Counts[Skipped] > 0 || len(t.Faults) > 0 }

// Summary says what became of the conversations.
func (t Tally) Summary() string {
	var said []string
	switch {
	case t.Fruitless():
		said = append(said, "Nothing was imported.")
	case !t.Added():
		said = append(said, "Nothing new was imported.")
	case t.Counts[Imported] > 0:
		said = append(said, fmt.Sprintf("Imported %s from %s.", Count(t.Counts[Imported], "conversation"), list(t.Sources)))
	}
	if n := t.Counts[Updated]; n > 0 {
		said = append(said, fmt.Sprintf("Updated %s.", Count(n, "conversation")))
	}
	if t.Messages > 0 {
		said = append(said, fmt.Sprintf("Added %s.", Count(t.Messages, "message")))
	}
	if n := t.Counts[Known]; n == 1 {
		said = append(said, "1 conversation was already here.")
	} else if n > 1 {
		said = append(said, fmt.Sprintf("%d conversations were already here.", n))
	}
	if n := t.Counts[Skipped]; n > 0 {
		said = append(said, fmt.Sprintf("Skipped %s.", Count(n, "conversation")))
	}
	return strings.Join(said, " ")
}

// LeftBehind says what could not come along, if anything.
func (t Tally) LeftBehind() string {
	if len(t.Omitted) == 0 {
		return ""
	}
	return "Left behind: " + Counted(t.Omitted) + "."
}

// Counted lists counts of things, as in "2 files and 1 image".
func Counted(counts map[string]int) string {
	var counted []string
	for _, noun := range slices.Sorted(maps.Keys(counts)) {
		counted = append(counted, Count(counts[noun], noun))
	}
	return list(counted)
}

// Count is a number with its noun.
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}

func list(items []string) string {
	if last := len(items) - 1; last > 0 {
		return strings.Join(items[:last], ", ") + " and " + items[last]
	}
	return strings.Join(items, "")
}

// State is how far an uploaded file has come.
type State string

// The states after the upload itself.
const (
	Queued  State = "queued"
	Running State = "running"
	Done    State = "done"
	Stopped State = "stopped"
	Failed  State = "failed"
)

// Import is an uploaded file and what has become of it.
type Import struct {
	ID, OwnerID, FileName string
	Size                  int64
	State                 State
	Tally                 Tally
	// Failure says why it failed.
	Failure   string
	CreatedAt time.Time
}

// Underway reports whether the import has yet to end.
func (i Import) Underway() bool { return i.State == Queued || i.State == Running }
