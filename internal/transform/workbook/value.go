package workbook

import (
	"bytes"
	"encoding/json"
	"strconv"
	"strings"
)

// maxCellLength is the most characters that spreadsheet programs allow in a cell.
const maxCellLength = 32767

// Value is what can be written to a cell, and is never a formula. The zero Value empties the cell.
type Value struct {
	kind kind
	text string
}

// Text makes a value that stays text, whatever it looks like. The one exception is a date
// like 2024-01-31, which becomes a date in a cell that is formatted for one.
func Text(text string) Value {
	if text == "" {
		return Value{}
	}
	return Value{kindText, strings.ToValidUTF8(strings.ReplaceAll(text, "\x00", ""), "\uFFFD")}
}

// ParseValue reads a JSON string, number, boolean or null as a value of that type.
// A whole number with more digits than a spreadsheet keeps is an id, and becomes text.
func ParseValue(data json.RawMessage) (Value, error) {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	var parsed any
	if err := decoder.Decode(&parsed); err == nil {
		switch parsed := parsed.(type) {
		case nil:
			return Value{}, nil
		case bool:
			return Value{kindBoolean, strings.ToUpper(strconv.FormatBool(parsed))}, nil
		case string:
			return Text(parsed), Text(parsed).check()
		case json.Number:
			if digits := strings.TrimPrefix(parsed.String(), "-"); allDigits(digits) && len(digits) > exactDigits {
				return Text(parsed.String()), Text(parsed.String()).check()
			}
			if n, err := parsed.Float64(); err == nil {
				return Value{kindNumber, storeNumber(n)}, nil
			}
		}
	}
	return Value{}, invalid("A cell's value is text, a number, true, false or null, and not %s.", clip(string(data), 40))
}

// UnmarshalJSON is ParseValue.
func (v *Value) UnmarshalJSON(data []byte) (err error) {
	*v, err = ParseValue(data)
	return err
}

func (v Value) check() error {
	if len(v.text) > maxCellLength && length(v.text) > maxCellLength {
		return invalid("A cell holds at most 32,767 characters, and %s has more.", quote(v.text))
	}
	return nil
}

// cellOf makes the cell that holds a value, in a column and a style.
func (w *Workbook) cellOf(v Value, column ColumnID, style int) cell {
	if w.digest == "" {
		// The style only showed a number as it was typed, and would round another.
		style = 0
	}
	c := cell{column: column, style: style, kind: v.kind, value: v.text}
	if kind := w.format(style).kind; c.kind == kindText && (kind == formatDate || kind == formatTime) {
		if serial, ok := w.serial(v.text); ok {
			c.kind, c.value = kindNumber, storeNumber(serial)
		}
	}
	if c.kind == kindNumber {
		w.show(&c)
	}
	return c
}

// constant is the value that the cell holds, or that its formula gave.
func (c *cell) constant() Value {
	switch c.kind {
	case kindShared:
		return Value{kindText, c.value}
	case kindDate:
		return Value{kindNumber, c.value}
	}
	return Value{c.kind, c.value}
}

// sameValue reports whether two cells hold the same constant, however each stores it.
func sameValue(a, b *cell) bool {
	switch {
	case a.calculated() || b.calculated():
		return false
	case a.isText() && b.isText(), a.value == "" && b.value == "":
		return a.value == b.value
	case a.kind == kindNumber && b.kind == kindNumber && a.value != b.value:
		x, errX := strconv.ParseFloat(a.value, 64)
		y, errY := strconv.ParseFloat(b.value, 64)
		return errX == nil && errY == nil && x == y
	}
	return a.kind == b.kind && a.value == b.value
}
