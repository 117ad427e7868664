package workspace

import (
	"cmp"
	"strings"
	"unicode"
	"unicode/utf8"

	"glassbox/internal/problem"
)

// The limits. Lengths are in characters.
const (
	MaxName   = 80
	MaxHandle = 40
	// MaxText bounds instructions and a prompt's text.
	MaxText      = 20000
	MaxVariables = 20
	// MaxEach is how many of each kind one person can have.
	MaxEach = 100
	// MaxOutputTokens is the highest cap that an assistant can put on a reply.
	MaxOutputTokens = 1000000

	// maxAvatar fits the longest emoji.
	maxAvatar = 10
)

// Check tidies the project, and says what is wrong with it.
func (p *Project) Check() error {
	return cmp.Or(checkName(&p.Name), CheckText("instructions", &p.Instructions))
}

// Check tidies the assistant, and says what is wrong with it. Its handle defaults from its name.
func (a *Assistant) Check() error {
	return cmp.Or(checkName(&a.Name), checkHandle("handle", "@", &a.Handle, a.Name), checkAvatar(&a.Avatar),
		CheckText("instructions", &a.Instructions), a.check())
}

// Check tidies the prompt, and says what is wrong with it. Its shortcut defaults from its name.
func (p *Prompt) Check() error {
	if err := cmp.Or(checkName(&p.Name), checkHandle("shortcut", "/", &p.Shortcut, p.Name), CheckText("text", &p.Text)); err != nil {
		return err
	}
	if p.Text == "" {
		return problem.Invalid("text", "Write the text that the prompt inserts.")
	}
	if count := len(Variables(p.Text)); count > MaxVariables {
		return problem.Invalid("text", "A prompt can have up to %d variables, and this has %d.", MaxVariables, count)
	}
	return nil
}

func (s Sampling) check() error {
	// Written so that NaN is outside.
	within := func(value *float64, most float64) bool { return value == nil || *value >= 0 && *value <= most }
	switch {
	case !within(s.Temperature, 2):
		return problem.Invalid("temperature", "Enter a number from 0 to 2, or leave it empty.")
	case !within(s.TopP, 1):
		return problem.Invalid("top_p", "Enter a number from 0 to 1, or leave it empty.")
	case s.MaxOutputTokens < 0 || s.MaxOutputTokens > MaxOutputTokens:
		return problem.Invalid("max_output_tokens", "Enter a whole number from 1 to %d, or leave it empty.", MaxOutputTokens)
	}
	return nil
}

// CheckText trims instructions or a prompt's text, and refuses it past MaxText.
func CheckText(field string, text *string) error {
	*text = strings.TrimSpace(*text)
	if length := utf8.RuneCountInString(*text); length > MaxText {
		return problem.Invalid(field, "This can be up to %d characters, and it has %d.", MaxText, length)
	}
	return nil
}

func checkName(name *string) error {
	*name = strings.Join(strings.Fields(*name), " ")
	if *name == "" || utf8.RuneCountInString(*name) > MaxName {
		return problem.Invalid("name", "A name has 1 to %d characters.", MaxName)
	}
	return nil
}

func outsideHandle(r rune) bool {
	return !unicode.In(r, unicode.Letter, unicode.Mark, unicode.Number) && r != '-' && r != '_'
}

func checkHandle(field, sign string, handle *string, name string) error {
	if *handle = strings.ToLower(strings.TrimPrefix(strings.TrimSpace(*handle), sign)); *handle == "" {
		words := []rune(strings.Join(strings.FieldsFunc(strings.ToLower(name), outsideHandle), "-"))
		*handle = strings.TrimRight(string(words[:min(len(words), MaxHandle)]), "-")
	}
	if *handle == "" || utf8.RuneCountInString(*handle) > MaxHandle || strings.ContainsFunc(*handle, outsideHandle) {
		return problem.Invalid(field, "A %s has 1 to %d letters, digits, hyphens or underscores, and no spaces.", field, MaxHandle)
	}
	return nil
}

func checkAvatar(avatar *string) error {
	*avatar = strings.TrimSpace(*avatar)
	letters := 0
	for _, r := range *avatar {
		if unicode.In(r, unicode.Letter, unicode.Number, unicode.Punct) {
			letters++
		}
	}
	if letters > 2 || utf8.RuneCountInString(*avatar) > maxAvatar {
		return problem.Invalid("avatar", "An avatar is an emoji, or one or two letters.")
	}
	return nil
}
