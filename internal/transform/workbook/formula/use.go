package formula

import (
	"strconv"
	"strings"
)

// Use is what a formula assumes about the cells that it refers to, beyond which cells they are.
type Use struct {
	// Counts is, for each axis, how far the formula counts its way in from the start: 3 columns in VLOOKUP(x,A:D,3).
	Counts [2]int
	// Sorted says that it searches them as a sorted list. AnyOrder says that their order makes no difference.
	Sorted, AnyOrder bool
	// Lookup says that it picks one of them, and Place that it asks where they are.
	Lookup, Place bool
	// Roams says that it reaches from them to other cells of their sheet, and Anywhere to cells of any sheet.
	Roams, Anywhere bool
}

func (r *Ref) classify(function string, position int, args []string) {
	arg := func(i int) string {
		if i < len(args) {
			return strings.ToUpper(args[i])
		}
		return ""
	}
	approximate := func(i int) bool {
		return i >= len(args) || arg(i) != "" && arg(i) != "0" && arg(i) != "FALSE" && arg(i) != "FALSE()"
	}
	use := &r.Use
	switch function {
	case "SUM", "SUMIF", "SUMIFS", "SUMPRODUCT", "SUBTOTAL", "PRODUCT", "COUNT", "COUNTA", "COUNTBLANK", "COUNTIF", "COUNTIFS",
		"AVERAGE", "AVERAGEIF", "AVERAGEIFS", "MEDIAN", "MIN", "MAX", "MINIFS", "MAXIFS", "LARGE", "SMALL", "RANK", "STDEV":
		use.AnyOrder = true
	case "VLOOKUP", "HLOOKUP":
		if position != 1 {
			return
		}
		count, err := strconv.Atoi(arg(2))
		if err != nil && !strings.Contains(arg(2), "MATCH(") {
			count = MaxRow
		}
		use.Lookup = true
		if function == "HLOOKUP" {
			use.Counts[Rows] = count
		} else {
			use.Counts[Columns], use.Sorted = count, approximate(3)
		}
	case "INDEX":
		if position != 0 {
			return
		}
		// A position that is calculated is calculated again.
		use.Counts[Rows], _ = strconv.Atoi(arg(1))
		use.Counts[Columns], _ = strconv.Atoi(arg(2))
		if use.Lookup = true; len(args) == 2 && r.Kind == Cells && r.Area.Rows.Len() == 1 {
			use.Counts = [2]int{Columns: use.Counts[Rows]}
		}
	case "MATCH":
		use.Lookup, use.Sorted = position == 1, position == 1 && approximate(2)
	case "LOOKUP":
		use.Lookup, use.Sorted = position > 0, position == 1
	case "XLOOKUP":
		use.Lookup, use.Sorted = position == 1 || position == 2, position == 1 && strings.HasSuffix(arg(5), "2")
	case "XMATCH":
		use.Lookup, use.Sorted = position == 1, position == 1 && strings.HasSuffix(arg(3), "2")
	case "OFFSET":
		use.Roams = use.Roams || position == 0
	case "ROW", "COLUMN", "CELL", "FORMULATEXT":
		use.Place = true
	}
}

// pair notes ranges that a call takes row by row together, though they name different sheets.
func (s *scanner) pair(closed call) {
	switch closed.name {
	case "SUMPRODUCT", "SUMIF", "SUMIFS", "COUNTIFS", "AVERAGEIF", "AVERAGEIFS", "MINIFS", "MAXIFS", "LOOKUP", "XLOOKUP", "FILTER", "CORREL":
	default:
		return
	}
	first := map[int]*Ref{}
	for _, arg := range closed.direct {
		ref := &s.refs[arg.ref]
		rows := ref.Area.Rows.Len()
		if other := first[rows]; other == nil {
			first[rows] = ref
		} else if rows > 1 && !strings.EqualFold(other.Sheet, ref.Sheet) {
			other.Beside, ref.Beside = ref, other
		}
	}
}

// indirect tells from INDIRECT's argument which sheet it reads, if its text starts by saying so.
func indirect(arg string) Ref {
	ref := Ref{Kind: Computed, Use: Use{Roams: true, Anywhere: true}}
	if !strings.HasPrefix(arg, `"`) {
		return ref
	}
	literal := scanner{text: arg}
	start := scanner{text: literal.quoted()}
	if strings.Contains(start.text, "!") {
		start.sheetPrefix(&ref)
		ref.Use.Anywhere = ref.Sheet == ""
	} else if _, isArea := ParseArea(start.text); isArea && literal.at == len(arg) {
		ref.Use.Anywhere = false
	}
	return ref
}
