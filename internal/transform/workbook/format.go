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
	// mask is 000-0000 or the like for formatPadded, and .000 or the like for a time that has parts of a second.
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
	formatFraction = regexp.MustCompile(`\.0{1,3}`)
	formatMask     = regexp.MustCompile(`^[0 ()-]*00[0 ()-]*$`)
)

// parseFormat reads a format's code or, if it has none, its built-in number.
func parseFormat(id int, code string) format {
	code, _, _ = strings.Cut(strings.ToLower(code), ";")
	bare := formatLiterals.ReplaceAllString(code, "")
	builtIn := func(from, to int) bool { return code == "" && from <= id && id <= to }
	fraction := formatFraction.FindString(bare)
	if builtIn(47, 47) {
		fraction = ".0"
	}
	switch mask := strings.NewReplacer(`\`, "", `"`, "").Replace(code); {
	case builtIn(46, 46) || formatElapsed.MatchString(code):
		return format{kind: formatDuration, mask: fraction}
	case builtIn(18, 21) || builtIn(45, 47) || strings.ContainsAny(bare, "hs") && !strings.ContainsAny(bare, "yd"):
		return format{kind: formatTime, mask: fraction}
	case builtIn(14, 22) || builtIn(27, 36) || builtIn(50, 58) || strings.ContainsAny(bare, "ymd"):
		return format{kind: formatDate, mask: fraction}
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
	if f.kind == formatPlain && allDigits(strings.TrimPrefix(c.value, "-")) {
		return
	}
	n, err := strconv.ParseFloat(c.value, 64)
	if err != nil {
		return
	}
	// Google Sheets stores 1234 as 1234.0 and 123456789 as 1.23456789E8, and Excel stores 0.001 as 1E-3.
	plain := c.value
	if !allDigits(plain) {
		plain = showNumber(n)
	}
	inCalendar := math.Abs(n) < lastSerial+1
	switch {
	case (f.kind == formatDuration || f.kind == formatTime && n < 0) && inCalendar:
		c.kind, c.shown = kindDate, f.showDuration(n)
	case (f.kind == formatDate || f.kind == formatTime) && n >= 0 && inCalendar:
		c.kind, c.shown = kindDate, w.showDate(n, f)
	case f.kind == formatPercent:
		c.shown = showNumber(n*100) + "%"
	case f.kind == formatPadded && allDigits(plain):
		c.shown = pad(plain, f.mask)
	case w.decimalCommas:
		c.shown = strings.Replace(c.value, ".", ",", 1)
	default:
		c.shown = plain
	}
	if c.shown == c.value {
		c.shown = ""
	}
}

// seconds rounds some days to whole seconds, and to as much of a second as the format shows.
func (f format) seconds(days float64) (whole float64, fraction string) {
	if f.mask == "" {
		return math.Round(days * secondsPerDay), ""
	}
	digits := len(f.mask) - 1
	parts := int64(math.Pow10(digits))
	all := int64(math.Round(days * secondsPerDay * float64(parts)))
	return float64(all / parts), fmt.Sprintf(".%0*d", digits, all%parts)
}

func (f format) showDuration(days float64) string {
	whole, fraction := f.seconds(math.Abs(days))
	text := fmt.Sprintf("%d:%02d:%02d%s", int(whole)/3600, int(whole)/60%60, int(whole)%60, fraction)
	if days < 0 {
		return "-" + text
	}
	return text
}

func (w *Workbook) showDate(serial float64, f format) string {
	layout := time.DateTime
	seconds, fraction := f.seconds(serial)
	switch {
	case f.kind == formatTime && serial < 1:
		layout = time.TimeOnly
	case math.Mod(seconds, secondsPerDay) == 0 && fraction == "":
		layout = time.DateOnly
	}
	if !w.date1904 && serial < leapSerial {
		seconds += secondsPerDay
	}
	return time.Unix(int64(w.epoch()+seconds), 0).UTC().Format(layout) + fraction
}

// serial reads a date that is written as showDate writes it.
func (w *Workbook) serial(text string) (float64, bool) {
	for _, layout := range []string{time.DateOnly, time.DateTime, "2006-01-02T15:04:05", "2006-01-02 15:04"} {
		if date, err := time.Parse(layout, text); err == nil {
			serial := (float64(date.Unix()) - w.epoch() + float64(date.Nanosecond())/1e9) / secondsPerDay
			if !w.date1904 && serial < leapSerial+1 {
				serial--
			}
			return serial, serial >= 1 || w.date1904 && serial >= 0
		}
	}
	for _, layout := range []string{time.TimeOnly, "15:04"} {
		if clock, err := time.Parse(layout, text); err == nil {
			return clock.Sub(time.Date(0, 1, 1, 0, 0, 0, 0, time.UTC)).Seconds() / secondsPerDay, true
		}
	}
	return 0, false
}

// denoise drops the noise of binary fractions, as spreadsheet programs do: 1.1 times 3 is 3.3.
func denoise(n float64) float64 {
	if n != math.Trunc(n) {
		n, _ = strconv.ParseFloat(strconv.FormatFloat(n, 'E', exactDigits-1, 64), 64)
	}
	return n
}

func showNumber(n float64) string { return storeNumber(denoise(n)) }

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
