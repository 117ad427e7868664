package llm

// Relayed explains an error answer that a browser got, and passed on with "[key]" in place of its key.
// The status is 0 for one that came inside a stream.
func Relayed(status int, body string) *Error {
	return Endpoint{APIKey: "[key]"}.failure(status, nil, body)
}
