package chat

import "encoding/json"

// Optional is a string that is null in JSON when empty.
type Optional string

// MarshalJSON writes the empty string as null.
func (o Optional) MarshalJSON() ([]byte, error) { return nullIfEmpty(string(o)) }

func nullIfEmpty(s string) ([]byte, error) {
	if s == "" {
		return []byte("null"), nil
	}
	return json.Marshal(s)
}

// Field is a value that a change may or may not set. Unlike a pointer, it tells null from absent.
type Field[T any] struct {
	Value T
	Set   bool
}

// To makes a field that sets value.
func To[T any](value T) Field[T] { return Field[T]{Value: value, Set: true} }

// MarshalJSON writes the value.
func (f Field[T]) MarshalJSON() ([]byte, error) { return json.Marshal(f.Value) }

// UnmarshalJSON reads the value and marks it set.
func (f *Field[T]) UnmarshalJSON(data []byte) error {
	f.Set = true
	return json.Unmarshal(data, &f.Value)
}

func (f Field[T]) assign(target *T) {
	if f.Set {
		*target = f.Value
	}
}
