package ui

import (
	"fmt"
	"time"

	"github.com/shopspring/decimal"
)

// Dollars shows money to the cent, and a small amount to three significant digits so that it never reads as zero.
func Dollars(amount decimal.Decimal) string {
	leadingZeros := -int32(amount.NumDigits()) - amount.Exponent()
	if amount.IsZero() || leadingZeros < 0 {
		return "$" + amount.StringFixed(2)
	}
	rounded := amount.Round(leadingZeros + 3)
	if rounded.Equal(rounded.Round(2)) {
		return "$" + rounded.StringFixed(2)
	}
	return "$" + rounded.String()
}

// Duration shows a length of time as precisely as a person cares to read it.
func Duration(d time.Duration) string {
	switch {
	case d < time.Second:
		return fmt.Sprintf("%d ms", d.Milliseconds())
	case d < time.Minute:
		return fmt.Sprintf("%.1f s", d.Seconds())
	case d < time.Hour:
		return fmt.Sprintf("%d min %d s", int(d.Minutes()), int(d.Seconds())%60)
	}
	return fmt.Sprintf("%d h %d min", int(d.Hours()), int(d.Minutes())%60)
}

// Number shows a count with commas between its thousands.
func Number[N int | int64](n N) string {
	if n < 1000 {
		return fmt.Sprint(n)
	}
	return fmt.Sprintf("%s,%03d", Number(n/1000), n%1000)
}

// Count is a number with its noun, which takes an s unless there is one.
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
