package ui

import (
	"fmt"
	"strings"
	"time"

	"github.com/shopspring/decimal"
)

// Dollars shows money to the cent, and a small amount to three significant digits so that it never reads as zero.
func Dollars(amount decimal.Decimal) string {
	leadingZeros := -int32(amount.NumDigits()) - amount.Exponent()
	if amount.IsZero() || leadingZeros < 0 {
		return ExactDollars(amount.Round(2))
	}
	return ExactDollars(amount.Round(leadingZeros + 3))
}

// ExactDollars shows every digit of an amount, and at least its cents.
func ExactDollars(amount decimal.Decimal) string {
	whole, fraction, _ := strings.Cut(amount.String(), ".")
	return "$" + thousands(whole) + "." + fraction + "00"[min(2, len(fraction)):]
}

func thousands(digits string) string {
	if len(strings.TrimPrefix(digits, "-")) <= 3 {
		return digits
	}
	return thousands(digits[:len(digits)-3]) + "," + digits[len(digits)-3:]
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
func Number[N int | int64](n N) string { return thousands(fmt.Sprint(n)) }

// Count is a number with its noun, which takes an s unless there is one.
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
