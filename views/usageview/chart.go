package usageview

import (
	"fmt"
	"math"
	"strings"
	"time"

	"glassbox/internal/ledger"
)

const (
	// A day is one unit wide. The picture is stretched to its box, so its text is drawn outside it.
	plotHeight = 100
	// Beyond so many days a column is too thin for a gap, or to point at.
	mostSpacedDays = 92
	dayLabels      = 4
	mostBars       = 8
	dayLayout      = "2 Jan 2006"
)

type day struct {
	at               time.Time
	measured, direct ledger.Figures
}

// days has every day of the selection, with or without requests.
func (u Usage) days() []day {
	days, byKey := make([]day, u.Selection.Days()), map[string]*day{}
	for i := range days {
		days[i].at = u.Selection.From.AddDate(0, 0, i)
		byKey[days[i].at.Format(time.DateOnly)] = &days[i]
	}
	for _, line := range u.Days {
		if line.Direct {
			byKey[line.Key].direct = line.Figures
		} else {
			byKey[line.Key].measured = line.Figures
		}
	}
	return days
}

func (d day) sentence(m measure) string {
	text := d.at.Format(dayLayout) + ": "
	if d.measured.Requests == 0 && d.direct.Requests == 0 {
		return text + "no requests"
	}
	if text += m.sentence(d.measured); d.direct.Requests > 0 {
		text += "; " + DirectLabel + ": " + m.sentence(d.direct)
	}
	return text
}

// layer is one series over all the days, as an SVG path.
type layer struct{ kind, label, path string }

type dayLabel struct{ x, text string }

// columns is a chart of one measure by day.
type columns struct {
	title, summary string
	days           int
	// ticks run from the top down. There are none where nothing rises above the axis.
	ticks  []string
	layers []layer
	// gaps marks, under the axis, the days whose figure leaves requests out.
	gaps   layer
	labels []dayLabel
	tips   []string
}

func (c columns) viewBox(height int) string { return fmt.Sprintf("0 0 %d %d", c.days, height) }

func columnsOf(m measure, days []day) columns {
	c := columns{title: m.title, days: len(days), labels: labelsOf(days), gaps: layer{kind: "gap", label: m.gap}}
	directSize := func(d day) float64 {
		if m.mean {
			return 0
		}
		return m.size(d.direct)
	}
	peak, highest := days[0], 0.0
	for _, d := range days {
		if size := m.size(d.measured) + directSize(d); size > highest {
			peak, highest = d, size
		}
		if len(days) <= mostSpacedDays {
			c.tips = append(c.tips, d.sentence(m))
		}
	}
	c.summary = fmt.Sprintf("%s by day, from %s to %s. ", m.title, days[0].at.Format(dayLayout), days[len(days)-1].at.Format(dayLayout))
	top := roundUp(max(highest, m.leastTop))
	if highest > 0 {
		c.ticks = []string{m.tick(top), m.tick(top / 2), m.tick(0)}
		c.summary += "Highest on " + peak.sentence(m) + "."
	} else {
		c.summary += "No day has a known figure above zero."
	}

	stacked := make([]float64, len(days))
	stack := func(kind, label string, value func(day) float64) {
		var path strings.Builder
		for i, d := range days {
			if v := value(d); v > 0 {
				height := v / top * plotHeight
				stacked[i] += height
				c.column(&path, i, plotHeight-stacked[i], height)
			}
		}
		if path.Len() > 0 {
			c.layers = append(c.layers, layer{kind, label, path.String()})
		}
	}
	for _, s := range m.series {
		stack(s.kind, s.label, func(d day) float64 { return s.value(d.measured) })
	}
	stack("direct", "Direct, self-reported", directSize)
	var gaps strings.Builder
	for i, d := range days {
		if m.missing(d.measured)+m.missing(d.direct) > 0 {
			c.column(&gaps, i, 0, 1)
		}
	}
	c.gaps.path = gaps.String()
	return c
}

func (c columns) column(path *strings.Builder, day int, y, height float64) {
	width := min(0.75, float64(c.days)/10)
	if c.days > mostSpacedDays {
		width = 1
	}
	fmt.Fprintf(path, "M%.6g %.2fh%.3gv%.2fh-%.3gz", float64(day)+(1-width)/2, max(y, 0), width, height, width)
}

func labelsOf(days []day) (labels []dayLabel) {
	layout := "2 Jan"
	if len(days) > mostSpacedDays {
		layout = "2 Jan 06"
	}
	step := (len(days) + dayLabels - 1) / dayLabels
	for i := (step - 1) / 2; i < len(days); i += step {
		labels = append(labels, dayLabel{percent((float64(i) + 0.5) / float64(len(days))), days[i].at.Format(layout)})
	}
	return labels
}

// roundUp is the least round number that is not below v, and whose half is round too.
func roundUp(v float64) float64 {
	if v <= 0 {
		return 0
	}
	power := math.Pow10(int(math.Floor(math.Log10(v))))
	for _, step := range []float64{1, 2, 4, 6, 8} {
		if step*power >= v {
			return step * power
		}
	}
	return 10 * power
}

func percent(share float64) string { return fmt.Sprintf("%.2f%%", 100*share) }

// segment is one series of a horizontal bar.
type segment struct{ kind, x, width string }

func (s split) top() []row { return s.rows[:min(len(s.rows), mostBars)] }

// segments draws a row to the scale of the first, which is the largest.
func (s split) segments(m measure, r row) (segments []segment) {
	longest, x := m.size(s.rows[0].Figures), 0.0
	for _, series := range m.series {
		if v := series.value(r.Figures); v > 0 {
			if r.Direct {
				series.kind = "direct"
			}
			segments, x = append(segments, segment{series.kind, percent(x / longest), percent(v / longest)}), x+v
		}
	}
	return segments
}
