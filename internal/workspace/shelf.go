package workspace

// Shelf holds the projects and assistants that a person can use in a chat.
type Shelf struct {
	Projects   []Project   `json:"projects"`
	Assistants []Assistant `json:"assistants"`
}

// Project is the one with an id, or zero.
func (s Shelf) Project(id string) Project {
	for _, project := range s.Projects {
		if project.ID == id {
			return project
		}
	}
	return Project{}
}

// Assistant is the one with an id, or zero.
func (s Shelf) Assistant(id string) Assistant {
	for _, assistant := range s.Assistants {
		if assistant.ID == id {
			return assistant
		}
	}
	return Assistant{}
}

// Callable lists the assistants that @ reaches. A person's own hides a shared one with the same handle.
func (s Shelf) Callable(userID string) (callable []Assistant) {
	own := map[string]bool{}
	for _, assistant := range s.Assistants {
		if assistant.OwnerID == userID {
			own[assistant.Handle] = true
		}
	}
	for _, assistant := range s.Assistants {
		if assistant.OwnerID == userID || !own[assistant.Handle] {
			callable = append(callable, assistant)
		}
	}
	return callable
}
