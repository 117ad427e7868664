// Package transferview renders the import and export page, and the report of an import.
package transferview

import (
	"fmt"
	"slices"

	"glassbox/internal/transfer/report"
	"glassbox/views/ui"
)

// The routes, and what the upload's form and its handler share.
const (
	Route       = "/transfer"
	ExportRoute = Route + "/export"
	FileField   = "file"
	TooLarge    = "An export can be up to 2 GB. If it is a ZIP, unpack it and import only the JSON files that hold the conversations."
)

// EntriesPerPage is how many conversations a report lists at a time.
const EntriesPerPage = 100

// ImportRoute is that of an import's progress and report.
func ImportRoute(id string) string { return Route + "/imports/" + id }

// Report is an import with a page of its lines of one fate. One entry past the page says that there are more.
type Report struct {
	report.Import
	Fate    report.Fate
	Entries []report.Entry
}

// FateToShow is the one asked for, or else the first that any conversation met.
func FateToShow(tally report.Tally, asked string) report.Fate {
	if met := fatesMet(tally); len(met) > 0 {
		return met[max(0, slices.Index(met, report.Fate(asked)))]
	}
	return report.Imported
}

func fatesMet(tally report.Tally) []report.Fate {
	return slices.DeleteFunc(report.Fates(), func(fate report.Fate) bool { return tally.Counts[fate] == 0 })
}

// verdict is a success only if something new came, and no conversation was left behind.
func verdict(i report.Import) (ui.Tone, string) {
	switch {
	case i.State == report.Queued:
		return ui.Info, "Waiting"
	case i.State == report.Running:
		return ui.Info, "Importing"
	case i.State == report.Stopped:
		return ui.Warning, "Stopped"
	case i.State == report.Failed:
		return ui.Danger, "Failed"
	case i.Tally.Fruitless():
		return ui.Danger, "Nothing imported"
	case i.Tally.Partial():
		return ui.Warning, "Partly imported"
	case i.Tally.Added():
		return ui.Success, "Imported"
	}
	return ui.Info, "Nothing new"
}

func progress(i report.Import) string {
	if i.State == report.Queued {
		return "Waiting for its turn."
	}
	seen := 0
	for _, n := range i.Tally.Counts {
		seen += n
	}
	return fmt.Sprintf("Importing: %d%%, %s so far.", i.Tally.Percent, ui.Count(seen, "conversation"))
}

// spoken changes with each quarter of the work. The report speaks for itself.
func spoken(i report.Import) string {
	switch i.State {
	case report.Queued:
		return progress(i)
	case report.Running:
		return fmt.Sprintf("Importing: %d%%.", i.Tally.Percent/25*25)
	}
	return ""
}
