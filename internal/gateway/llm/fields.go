package llm

import (
	"math"
	"slices"
	"strings"
	"unicode"

	"github.com/tidwall/gjson"
)

// Count returns the first of the fields that holds a believable positive number, or 0.
func Count(object gjson.Result, paths ...string) int {
	for _, path := range paths {
		if n := object.Get(path).Int(); n > 0 && n <= math.MaxInt32 {
			return int(n)
		}
	}
	return 0
}

// Flag is nil unless the field is true or false.
func Flag(field gjson.Result) *bool {
	if !field.IsBool() {
		return nil
	}
	return new(field.Bool())
}

// SortModels orders a list by id, without repeats or ids that could not be shown.
func SortModels(models []ListedModel) []ListedModel {
	models = slices.DeleteFunc(models, func(m ListedModel) bool { return m.ID == "" || strings.ContainsFunc(m.ID, unicode.IsControl) })
	slices.SortStableFunc(models, func(a, b ListedModel) int { return strings.Compare(a.ID, b.ID) })
	return slices.CompactFunc(models, func(a, b ListedModel) bool { return a.ID == b.ID })
}
