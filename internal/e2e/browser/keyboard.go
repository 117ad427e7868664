package browser

import (
	"context"
	"slices"
	"strings"
	"unicode/utf16"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

// Focus puts the keyboard's focus on an element.
func (tab *Tab) Focus(target Locator) {
	tab.t.Helper()
	tab.focus(target, false)
}

// Fill focuses a field and replaces its text in one edit, as pasting does.
func (tab *Tab) Fill(field Locator, text string) {
	tab.t.Helper()
	tab.focus(field, true)
	if text == "" {
		tab.Press("Backspace")
		return
	}
	tab.Insert(text)
}

// Select focuses a select element and chooses the option whose text is label, or else starts with it.
func (tab *Tab) Select(field Locator, label string) {
	tab.t.Helper()
	tab.withElement("choosing "+label+" in", field, func(ctx context.Context, e element) error {
		_, err := callOn[chromedp.Void](ctx, e, `function (label) {
			const options = [...this.options];
			const option = options.find((o) => o.label === label) ?? options.find((o) => o.label.startsWith(label));
			if (!option) throw new Error("its options are " + JSON.stringify(options.map((o) => o.label)));
			if (this.disabled || option.disabled) throw new Error("it is disabled");
			this.focus();
			option.selected = true;
			for (const type of ["input", "change"]) this.dispatchEvent(new Event(type, { bubbles: true }));
		}`, label)
		return err
	})
}

// Type presses a key for each character, wherever the focus is. "\n" is Enter.
func (tab *Tab) Type(text string) {
	tab.t.Helper()
	tab.Show()
	for _, character := range strings.ReplaceAll(text, "\n", kb.Enter) {
		key, onKeyboard := kb.Keys[character]
		if !onKeyboard || character > '~' {
			key = &kb.Key{Key: string(character), Text: string(character)}
		}
		tab.strike(key, 0)
	}
}

// Press presses keys in turn. Each is a KeyboardEvent.key name with any modifiers
// before it, such as "Enter", "Shift+Tab", "Space" or "Control+k".
func (tab *Tab) Press(chords ...string) {
	tab.t.Helper()
	tab.Show()
	for _, chord := range chords {
		key, modifiers := parseChord(chord)
		if key == nil {
			tab.t.Fatalf("no key is called %q", chord)
		}
		tab.strike(key, modifiers)
	}
}

// TabTo presses Tab until an element has the focus, and fails if the keyboard never reaches it.
func (tab *Tab) TabTo(target Locator) {
	tab.t.Helper()
	var passed []string
	for range 100 {
		if EvalOn[bool](tab, target, "this === document.activeElement") {
			return
		}
		tab.Press("Tab")
		passed = append(passed, tab.Focused())
	}
	slices.Sort(passed)
	tab.fatalf("Tab never reached %s, only %s", target, strings.Join(slices.Compact(passed), ", "))
}

// Compose starts or changes an input method's composition, and leaves it open. Insert commits it.
func (tab *Tab) Compose(text string) {
	tab.t.Helper()
	end := int64(len(utf16.Encode([]rune(text))))
	tab.run("composing", command(input.ImeSetComposition,
		input.ImeSetCompositionParams{Text: text, SelectionStart: end, SelectionEnd: end}))
}

// Insert puts text at the caret with no key events, in place of any selection or open composition.
func (tab *Tab) Insert(text string) {
	tab.t.Helper()
	tab.run("inserting text", command(input.InsertText, input.InsertTextParams{Text: text}))
}

// PressEnterAsIME sends the Enter with which Safari ends a composition: its keyCode is 229, and isComposing is false.
func (tab *Tab) PressEnterAsIME() {
	tab.t.Helper()
	tab.strike(&kb.Key{Key: "Enter", Code: "Enter", Windows: 229}, 0)
}

func (tab *Tab) focus(target Locator, selectAll bool) {
	tab.t.Helper()
	tab.withElement("focusing", target, func(ctx context.Context, e element) error {
		_, err := callOn[chromedp.Void](ctx, e, `function (selectAll) {
			this.focus();
			if (this !== document.activeElement) throw new Error("it doesn't take the focus");
			if (selectAll) this.select();
		}`, selectAll)
		return err
	})
}

// strike sends a key's text with its keydown, as a keyboard does, so that
// preventDefault stops the character. chromedp.KeyEvent sends it separately.
func (tab *Tab) strike(key *kb.Key, modifiers kb.Modifier) {
	tab.t.Helper()
	if key.Shift {
		modifiers |= kb.ModifierShift
	}
	up := input.DispatchKeyEventParams{
		Type: kb.KeyUp, Key: key.Key, Code: key.Code, WindowsVirtualKeyCode: key.Windows, Modifiers: int64(modifiers),
	}
	down := up
	down.Type = kb.KeyDown
	if modifiers&^kb.ModifierShift == 0 {
		down.Text = key.Text
	}
	tab.run("pressing "+key.Key, command(input.DispatchKeyEvent, down), command(input.DispatchKeyEvent, up))
}

func parseChord(chord string) (*kb.Key, kb.Modifier) {
	bits := map[string]kb.Modifier{"Alt": kb.ModifierAlt, "Control": kb.ModifierCtrl, "Meta": kb.ModifierMeta, "Shift": kb.ModifierShift}
	var modifiers kb.Modifier
	for {
		modifier, rest, found := strings.Cut(chord, "+")
		if !found || bits[modifier] == 0 {
			break
		}
		modifiers, chord = modifiers|bits[modifier], rest
	}
	for _, key := range kb.Keys {
		if key.Key == chord || chord == "Space" && key.Key == " " {
			return key, modifiers
		}
	}
	return nil, 0
}
