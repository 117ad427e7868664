package toolserver

// Inspection is what a server said when it was asked just now.
type Inspection struct {
	// Failure says why it could not be asked, and PromptsFailure why its prompts alone could not be listed.
	Failure, PromptsFailure string
	Tools, Prompts          []Entry
}

// Entry is a tool or a prompt.
type Entry struct {
	Name, Description string
	// Key and Allowed are a tool's. Arguments names a prompt's.
	Key, Arguments string
	Allowed        bool
}
