package workbook

import (
	"bytes"
	"maps"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/xuri/excelize/v2"

	"glassbox/internal/problem"
)

// Programs write all sorts of things. A file is refused as it is read, or else it can be changed and downloaded.
func TestOddFilesAreRefusedOrWork(t *testing.T) {
	tabled := fixture(t, []any{"Spare", "Name", "Qty"}, []any{1, "Carl", "=T[[#This Row],[Name]]|1"}, []any{2, "Bea", 3}, []any{3, "Al", 4})
	must(t, tabled.AddTable("Sheet1", &excelize.Table{Range: "A1:C4", Name: "T"}))
	files := []map[string]string{unzip(t, orders(t, false)), unzip(t, save(t, tabled))}
	spots := regexp.MustCompile(`="([^":]{1,12}|[$A-Z0-9:]+)"|>([^<]+)<`)
	oddities := []string{"", "0", "1", "-1", "99999999999", "A1", "B:C", "2:3", "XFD1048576", "C9:A2", "x y", "array", "shared", "s", "T["}
	random := rand.New(rand.NewPCG(5, 6))
	worked := 0
	for range 60 {
		contents := maps.Clone(files[random.IntN(2)])
		names := slices.DeleteFunc(slices.Sorted(maps.Keys(contents)), func(name string) bool {
			return !strings.HasPrefix(name, "xl/") || strings.Contains(name, "theme") || !spots.MatchString(contents[name])
		})
		for range 2 {
			name := []string{firstSheet, names[random.IntN(len(names))]}[random.IntN(2)]
			all := spots.FindAllStringSubmatchIndex(contents[name], -1)
			spot := all[random.IntN(len(all))]
			contents[name] = contents[name][:max(spot[2], spot[4])] + oddities[random.IntN(len(oddities))] + contents[name][max(spot[3], spot[5]):]
		}
		original := zipUp(t, contents)
		w, err := Read(t.Context(), "odd.xlsx", original)
		errs := []error{err}
		if err == nil {
			before, s := w.Clone(), w.sheets[0]
			errs = append(errs, errOf(s.Sort(by("B"), Conventions{})), errOf(s.Filter(without("B", "Bea"))), s.DropColumns([]string{"A"}),
				errOf(s.AddColumn("New", "B")), errOf(s.Append(values(t, `[["z"]]`))), s.WriteCSV(&bytes.Buffer{}))
			Compare(before, w, 0, 100)
			var out bytes.Buffer
			must(t, w.Head(2).WriteXLSX(&out, original), errOf(Read(t.Context(), "again.xlsx", out.Bytes())))
			worked++
		}
		for _, err := range errs {
			if problem.Is(err, problem.Internal) {
				t.Fatal(err)
			}
		}
	}
	if worked < 20 {
		t.Errorf("only %d files were read", worked)
	}
}
