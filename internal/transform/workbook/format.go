package workbook

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// format is as much of a number format as changes what a number means to a reader.
type format struct {
	kind formatKind
	// mask is for formatPadded, as in 000-0000.
	mask string
}

type formatKind uint8

const (
	formatPlain formatKind = iota
	formatDate
	formatTime
	formatDuration
	formatPercent
	formatPadded
)

// exactDigits is how many digits a spreadsheet program keeps of a number.
const exactDigits = 15

var (
	formatLiterals = regexp.MustCompile(`"[^"]*"|[\\_*].|\[[^\]]*\]|general|e[+-]`)
	formatElapsed  = regexp.MustCompile(`\[(h+|m+|s+)\]`)
	formatMask     = regexp.MustCompile(`^[0 ()-]*00[0 ()-]*$`)
)

// parseFormat reads a format's code or, if it has none, its built-in number.
func parseFormat(id int, code string) format {
	code, _, _ = strings.Cut(strings.ToLower(code), ";")
	bare := formatLiterals.ReplaceAllString(code, "")
	builtIn := func(from, to int) bool { return code == "" && from <= id && id <= to }
	switch mask := strings.NewReplacer(`\`, "", `"`, "").Replace(code); {
	case builtIn(46, 46) || formatElapsed.MatchString(code):
		return format{kind: formatDuration}
	case builtIn(18, 21) || builtIn(45, 47) || strings.ContainsAny(bare, "hs") && !strings.ContainsAny(bare, "yd"):
		return format{kind: formatTime}
	case builtIn(14, 22) || builtIn(27, 36) || builtIn(50, 58) || strings.ContainsAny(bare, "ymd"):
		return format{kind: formatDate}
	case builtIn(9, 10) || strings.Contains(bare, "%"):
		return format{kind: formatPercent}
	case formatMask.MatchString(mask):
		return format{kind: formatPadded, mask: mask}
	}
	return format{}
}

func (w *Workbook) format(style int) format {
	if style < len(w.formats) {
		return w.formats[style]
	}
	return format{}
}

const (
	secondsPerDay = 24 * 60 * 60
	// lastSerial is the last day of 9999.
	lastSerial = 2958465
	// leapSerial is 29 February 1900, which never was but which spreadsheets count.
	leapSerial = 60
)

// epoch is the day of serial 0, in seconds from 1970.
func (w *Workbook) epoch() float64 {
	if w.date1904 {
		return -24107 * secondsPerDay
	}
	return -25569 * secondsPerDay
}

// show gives a cell that holds a number its kind and its text, by its style.
func (w *Workbook) show(c *cell) {
	c.kind, c.shown = kindNumber, ""
	f := w.format(c.style)
	if f.kind == formatPlain && (len(c.value) <= exactDigits || allDigits(c.value)) && !w.decimalCommas {
		return
	}
	n, err := strconv.ParseFloat(c.value, 64)
	if err != nil {
		return
	}
	inCalendar := n >= 0 && n < lastSerial+1
	switch {
	case f.kind == formatDuration && inCalendar:
		seconds := int(math.Round(n * secondsPerDay))
		c.kind, c.shown = kindDate, fmt.Sprintf("%d:%02d:%02d", seconds/3600, seconds/60%60, seconds%60)
	case (f.kind == formatDate || f.kind == formatTime) && inCalendar:
		c.kind, c.shown = kindDate, w.showDate(n, f.kind == formatTime)
	case f.kind == formatPercent:
		c.shown = showNumber(n*100) + "%"
	case f.kind == formatPadded && allDigits(c.value):
		c.shown = pad(c.value, f.mask)
	case w.decimalCommas:
		c.shown = strings.Replace(c.value, ".", ",", 1)
	default:
		c.shown = showNumber(n)
	}
	if c.shown == c.value {
		c.shown = ""
	}
}

func (w *Workbook) showDate(serial float64, timeOnly bool) string {
	layout := time.DateTime
	seconds := math.Round(serial * secondsPerDay)
	switch {
	case timeOnly && serial < 1:
		layout = time.TimeOnly
	case math.Mod(seconds, secondsPerDay) == 0:
		layout = time.DateOnly
	}
	if !w.date1904 && serial < leapSerial {
		seconds += secondsPerDay
	}
	return time.Unix(int64(w.epoch()+seconds), 0).UTC().Format(layout)
}

// serial reads a date that is written as showDate writes it.
func (w *Workbook) serial(text string) (float64, bool) {
	for _, layout := range []string{time.DateOnly, time.DateTime, "2006-01-02T15:04:05", "2006-01-02 15:04"} {
		if date, err := time.Parse(layout, text); err == nil {
			serial := (float64(date.Unix()) - w.epoch()) / secondsPerDay
			if !w.date1904 && serial < leapSerial+1 {
				serial--
			}
			return serial, serial >= 1 || w.date1904 && serial >= 0
		}
	}
	for _, layout := range []string{time.TimeOnly, "15:04"} {
		if clock, err := time.Parse(layout, text); err == nil {
			return float64(clock.Hour()*3600+clock.Minute()*60+clock.Second()) / secondsPerDay, true
		}
	}
	return 0, false
}

// showNumber hides the noise of binary fractions, as spreadsheet programs do.
func showNumber(n float64) string {
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(n, 'E', exactDigits-1, 64), 64)
	return storeNumber(rounded)
}

func storeNumber(n float64) string {
	if size := math.Abs(n); size != 0 && (size < 1e-9 || size >= 1e21) {
		return strconv.FormatFloat(n, 'E', -1, 64)
	}
	return strconv.FormatFloat(n, 'f', -1, 64)
}

// pad puts digits in place of a mask's zeros, from the right.
func pad(digits, mask string) string {
	out := []byte(mask)
	for i := len(out) - 1; i >= 0 && digits != ""; i-- {
		if out[i] == '0' {
			out[i], digits = digits[len(digits)-1], digits[:len(digits)-1]
		}
	}
	return digits + string(out)
}
