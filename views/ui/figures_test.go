package ui

import (
	"testing"

	"github.com/shopspring/decimal"
)

func TestDollarsNeverHidesASmallAmount(t *testing.T) {
	for amount, want := range map[string]string{
		"0": "$0.00", "0.000000": "$0.00", "12.345": "$12.35", "1": "$1.00", "0.5": "$0.50", "0.12345": "$0.123",
		"0.000012345": "$0.0000123", "0.00004000": "$0.00004", "0.9999": "$1.00", "1200": "$1,200.00",
		"999.999": "$1,000.00", "1234567.891": "$1,234,567.89",
	} {
		if got := Dollars(decimal.RequireFromString(amount)); got != want {
			t.Errorf("Dollars(%s) = %s, want %s", amount, got, want)
		}
	}
}
