package stream

// Document is the HTML of some Markdown that is not a message's part, for the element with an id.
func (r *Renders) Document(id, source string) string {
	return r.finished(renderKey{partID: id}, source, nil).html
}
