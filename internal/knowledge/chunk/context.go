package chunk

import "strings"

const (
	// maxTitle and maxHeading bound one heading and a path of them, which every chunk beneath repeats.
	maxTitle, maxHeading = 200, 400
	pathSeparator        = " › "
)

// outline holds the title in force at each level of heading.
type outline [6]string

func (o *outline) enter(level int, title string) {
	o[level-1] = shorten(title, maxTitle)
	clear(o[level:])
}

// path lists the titles from the outermost, after the section's own heading.
func (o *outline) path(sectionHeading string) []string {
	var titles []string
	if sectionHeading != "" {
		titles = strings.Split(sectionHeading, pathSeparator)
	}
	for _, title := range o {
		if title != "" {
			titles = append(titles, title)
		}
	}
	return titles
}

// lastOf joins as many of the innermost titles as fit in room.
func lastOf(titles []string, room int) string {
	for len(titles) > 1 && weigh(strings.Join(titles, pathSeparator)) > room {
		titles = titles[1:]
	}
	return shorten(strings.Join(titles, pathSeparator), room)
}

// contextOf leaves most of a chunk's size to the passage: it takes a quarter, or half for a table.
func contextOf(titles []string, header string, size int) string {
	room := size / 4
	if header != "" {
		header = asLine(shorten(header, size/3-1))
		room = min(room, size/2-weigh(header))
	}
	return asLine(lastOf(titles, room-1)) + header
}

func asLine(text string) string {
	if text == "" {
		return ""
	}
	return text + "\n"
}
