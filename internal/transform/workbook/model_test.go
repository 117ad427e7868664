package workbook

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/xuri/excelize/v2"
)

// model is a table whose formulas point at records and name columns, so that no move can confuse them.
// A record's "sum" is a + b, its "link" is another record's sum, and a totals row adds up each column of totalled.
type model struct {
	columns []string
	records []*record
}

type record struct {
	numbers map[string]int
	link    *record
}

var totalled = []string{"a", "sum"}

func (r *record) value(column string) int {
	switch _, typed := r.numbers[column]; {
	case !typed && column == "sum":
		return r.value("a") + r.value("b")
	case !typed && column == "link":
		return r.link.value("sum")
	}
	return r.numbers[column]
}

func (m *model) total(column string) (sum int) {
	for _, r := range m.records {
		sum += r.value(column)
	}
	return sum
}

func randomModel(t *testing.T, random *rand.Rand) (*model, []byte) {
	m := &model{columns: []string{"id", "a", "spare", "b", "sum", "link"}}
	count := 4 + random.IntN(6)
	for id := range count {
		m.records = append(m.records, &record{numbers: map[string]int{"id": id, "a": random.IntN(4), "spare": random.IntN(3), "b": random.IntN(20) - 5}})
	}
	rows := [][]any{{"Title"}, {"id", "a", "spare", "b", "sum", "link"}}
	for i, r := range m.records {
		linked := i
		if random.IntN(4) == 0 {
			linked = random.IntN(count)
		}
		r.link = m.records[linked]
		rows = append(rows, []any{i, r.value("a"), r.value("spare"), r.value("b"),
			fmt.Sprintf("=B%d+$D%[1]d|%d", i+3, r.value("sum")), fmt.Sprintf("=E$%d|%d", linked+3, r.value("link"))})
	}
	file := fixture(t, append(rows, []any{nil, fmt.Sprintf("=SUM(B3:B%d)|%d", count+2, m.total("a")), nil, nil, fmt.Sprintf("=SUM(E3:E%d)|%d", count+2, m.total("sum"))})...)
	fill(t, file, "Far", []any{"Both"}, []any{fmt.Sprintf("=Sheet1!E%d+SUM(Sheet1!$B$3:$B$%d)|%d", count+3, count+2, m.total("sum")+m.total("a"))})
	return m, save(t, file)
}

// keep removes the other records, unless a formula needs them.
func (m *model) keep(stays func(*record) bool) (allowed bool) {
	var kept []*record
	for _, r := range m.records {
		if stays(r) {
			kept = append(kept, r)
		}
	}
	allowed = len(kept) > 0 && !slices.ContainsFunc(kept, func(r *record) bool {
		_, typed := r.numbers["link"]
		return !typed && slices.Contains(m.columns, "link") && !slices.Contains(kept, r.link)
	})
	if allowed {
		m.records = kept
	}
	return allowed
}

// step makes one random change to both, and reports whether the model allows it.
func (m *model) step(t *testing.T, random *rand.Rand, s *Sheet, n int) (allowed bool, err error) {
	plain := []string{"id", "a", "b"}[random.IntN(3)]
	some := m.columns[random.IntN(len(m.columns))]
	switch random.IntN(8) {
	case 0, 1:
		sign := 1 - 2*random.IntN(2)
		slices.SortStableFunc(m.records, func(x, y *record) int { return sign * (x.value(plain) - y.value(plain)) })
		slices.SortStableFunc(m.records, func(x, y *record) int { return x.value("a") - y.value("a") })
		return true, errOf(s.Sort([]SortKey{{Column: "a"}, {plain, sign < 0}}, Conventions{}))
	case 2:
		least := random.IntN(3)
		return m.keep(func(r *record) bool { return r.value(plain) >= least }),
			errOf(s.Filter(Filter{Conditions: []Condition{{plain, AtLeast, Value{kindNumber, strconv.Itoa(least)}}}}))
	case 3:
		seen := map[int]int{}
		return m.keep(func(r *record) bool { seen[r.value(plain)]++; return seen[r.value(plain)] == 1 }),
			errOf(s.RemoveDuplicates(Duplicates{Columns: []string{plain}}))
	case 4:
		name := fmt.Sprint("new", n)
		if random.IntN(2) == 0 {
			m.columns = append(m.columns, name)
			return true, errOf(s.AddColumn(name, ""))
		}
		m.columns = slices.Insert(m.columns, slices.Index(m.columns, some), name)
		return true, errOf(s.AddColumn(name, some))
	case 5:
		if some == "id" || some == "b" {
			some = "a"
		}
		if allowed = !slices.Contains(totalled, some); allowed {
			m.columns = slices.DeleteFunc(m.columns, func(name string) bool { return name == some })
		}
		return allowed, s.DropColumns([]string{some})
	case 6:
		added := &record{numbers: map[string]int{}}
		var row []Value
		for _, column := range m.columns {
			added.numbers[column] = random.IntN(9)
			row = append(row, Value{kindNumber, strconv.Itoa(added.numbers[column])})
		}
		m.records = append(m.records, added)
		return true, errOf(s.Append([][]Value{row}))
	}
	i, value := random.IntN(len(m.records)), random.IntN(50)
	m.records[i].numbers[some] = value
	column, err := s.Column(some)
	must(t, err)
	return true, s.Write([]Edit{{s.Rows()[i], column.ID, Value{kindNumber, strconv.Itoa(value)}}})
}

// check has excelize calculate the download, and wants every result that is still shown to be true.
func (m *model) check(t *testing.T, w *Workbook, original []byte) (shown int) {
	file, _ := download(t, w, original)
	expect := func(s *Sheet, row, position, wanted int) {
		name, err := excelize.CoordinatesToCellName(position, row)
		must(t, err)
		calculated, err := file.CalcCellValue(s.name, name)
		must(t, err)
		if number(strings.TrimPrefix(calculated, "-")) != max(wanted, -wanted) || wanted < 0 != strings.HasPrefix(calculated, "-") {
			t.Fatalf("%s!%s calculates to %q, want %d, in\n%s", s.name, name, calculated, wanted, csvOf(t, s))
		}
		if c := s.rowAt(row).cell(s.columnAt(position).id); c.calculated() && !c.stale {
			want(t, "the result shown in "+name, c.text(), strconv.Itoa(wanted))
			shown++
		}
	}
	s := w.sheets[0]
	want(t, "data rows", s.DataRows(), len(m.records))
	for j, column := range m.columns {
		want(t, "header", s.Columns()[j].Name, column)
		for i, r := range m.records {
			expect(s, i+3, j+1, r.value(column))
		}
		if slices.Contains(totalled, column) {
			expect(s, len(m.records)+3, j+1, m.total(column))
		}
	}
	expect(w.sheets[1], 2, 1, m.total("sum")+m.total("a"))
	return shown
}

func TestRandomStepsAgreeWithAModel(t *testing.T) {
	shown, refused := 0, 0
	for seed := range uint64(60) {
		random := rand.New(rand.NewPCG(seed, 7))
		m, original := randomModel(t, random)
		w, s := read(t, "random.xlsx", original)
		for n := range 1 + random.IntN(10) {
			before := w.Clone()
			allowed, err := m.step(t, random, s, n)
			if allowed != (err == nil) {
				t.Fatalf("seed %d, step %d: allowed %v, but got %v in\n%s", seed, n, allowed, err, csvOf(t, s))
			}
			if !allowed {
				refused++
				want(t, "a refused step", csvOf(t, s), csvOf(t, before.sheets[0]))
			}
			if changes := Compare(before, w, 0, 0); len(changes.Sheets) > 0 && changes.Sheets[0].RowsAdded == 0 && changes.Sheets[0].CellsChanged > 1 {
				t.Fatalf("seed %d, step %d: %s", seed, n, changes.Sheets[0].Summary())
			}
		}
		if shown += m.check(t, w, original); t.Failed() {
			t.Fatalf("seed %d", seed)
		}
	}
	if shown < 300 || refused < 10 {
		t.Errorf("only %d results were still shown, and %d steps refused", shown, refused)
	}
}
