package browser

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/chromedp/cdproto/accessibility"
	"github.com/chromedp/cdproto/dom"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"
)

// Locator describes elements, and is looked up afresh at each use. Roles and names are those
// of Chromium's accessibility tree, so what a screen reader can't find, a test can't either.
// A step that needs one element fails when several match.
type Locator struct {
	description string
	under       func(context.Context, element) ([]element, error)
}

type element = runtime.RemoteObjectID

// Role finds elements by ARIA role and whole accessible name. An empty name matches any.
func Role(role, name string) Locator { return byRole(role, name, role) }

// Button finds a button, or the summary of a details element, by name.
func Button(name string) Locator { return byRole("button", name, "button", "DisclosureTriangle") }

// Link finds a link by name.
func Link(name string) Locator { return Role("link", name) }

// Heading finds a heading by name.
func Heading(name string) Locator { return Role("heading", name) }

// Field finds a form control by its label.
func Field(label string) Locator {
	return byRole("field", label,
		"textbox", "searchbox", "spinbutton", "combobox", "listbox", "checkbox", "radio", "switch", "slider")
}

// CSS finds elements by selector, hidden ones too. It is for what has no role or name.
func CSS(selector string) Locator {
	return newLocator(selector, func(ctx context.Context, root element) ([]element, error) {
		count, err := callOn[int](ctx, root, "function (s) { return this.querySelectorAll(s).length }", selector)
		if err != nil {
			return nil, err
		}
		found := make([]element, count)
		for i := range found {
			match, err := callOn[*runtime.RemoteObject](ctx, root,
				"function (s, i) { return this.querySelectorAll(s)[i] }", selector, i)
			if err != nil {
				return nil, err
			}
			found[i] = match.ObjectID
		}
		return found, nil
	})
}

// In narrows the search to the inside of one element.
func (l Locator) In(scope Locator) Locator {
	return newLocator(l.description+" in "+scope.description, func(ctx context.Context, root element) ([]element, error) {
		inner, err := only(scope.under(ctx, root))
		if err != nil {
			return nil, fmt.Errorf("for %s, %w", scope, err)
		}
		return l.under(ctx, inner)
	})
}

// Nth picks one match, counting from 0 in document order, or from -1 backwards.
func (l Locator) Nth(n int) Locator {
	return newLocator(fmt.Sprintf("%s [%d]", l, n), func(ctx context.Context, root element) ([]element, error) {
		found, err := l.under(ctx, root)
		index := n
		if n < 0 {
			index += len(found)
		}
		if err != nil || index < 0 || index >= len(found) {
			return nil, err
		}
		return found[index : index+1], nil
	})
}

// Last picks the last match.
func (l Locator) Last() Locator { return l.Nth(-1) }

func (l Locator) String() string { return l.description }

func newLocator(description string, under func(context.Context, element) ([]element, error)) Locator {
	return Locator{description: description, under: under}
}

func (l Locator) all(ctx context.Context) ([]element, error) {
	document, err := evaluate[*runtime.RemoteObject](ctx, "document")
	if err != nil {
		return nil, err
	}
	return l.under(ctx, document.ObjectID)
}

func byRole(kind, name string, roles ...string) Locator {
	return newLocator(describe(kind, name), func(ctx context.Context, root element) ([]element, error) {
		var found []element
		for _, role := range roles {
			matches, err := queryRole(ctx, root, role, name)
			if err != nil {
				return nil, err
			}
			found = slices.Concat(found, matches)
		}
		return found, nil
	})
}

func queryRole(ctx context.Context, root element, role, name string) ([]element, error) {
	tree, err := chromedp.Call(ctx, accessibility.QueryAXTree, accessibility.QueryAXTreeParams{ObjectID: root, Role: role})
	if err != nil {
		return nil, err
	}
	var found []element
	for _, node := range tree.Nodes {
		if node.Ignored || name != "" && textOf(node.Name) != name {
			continue
		}
		resolved, err := chromedp.Call(ctx, dom.ResolveNode, dom.ResolveNodeParams{BackendNodeID: node.BackendDOMNodeID})
		if err != nil {
			return nil, err
		}
		found = append(found, resolved.Object.ObjectID)
	}
	return found, nil
}

func only(found []element, err error) (element, error) {
	switch {
	case err != nil:
		return "", err
	case len(found) == 0:
		return "", errors.New("nothing matches")
	case len(found) > 1:
		return "", fmt.Errorf("%d elements match: choose one with In, Nth or Last", len(found))
	}
	return found[0], nil
}

// withElement repeats an attempt on the one element that matches, until it succeeds.
func (tab *Tab) withElement(what string, target Locator, attempt func(context.Context, element) error) {
	tab.t.Helper()
	tab.Show()
	tab.eventually(what+" "+target.description, func(ctx context.Context) error {
		e, err := only(target.all(ctx))
		if err != nil {
			return err
		}
		return attempt(ctx, e)
	})
}

// callOn calls a JavaScript function with the element as its this.
func callOn[T any](ctx context.Context, e element, function string, args ...any) (T, error) {
	bind := func(p *runtime.CallFunctionOnParams) { p.ObjectID = e }
	return chromedp.Run(ctx, chromedp.CallFunctionOn[T](function, bind, args...))
}

func focused(ctx context.Context) (string, error) {
	active, err := evaluate[*runtime.RemoteObject](ctx, "document.activeElement === document.body ? null : document.activeElement")
	if err != nil || active.ObjectID == "" {
		return "nothing", err
	}
	tree, err := chromedp.Call(ctx, accessibility.GetPartialAXTree,
		accessibility.GetPartialAXTreeParams{ObjectID: active.ObjectID, FetchRelatives: new(false)})
	if err != nil {
		return "", err
	}
	return describe(textOf(tree.Nodes[0].Role), textOf(tree.Nodes[0].Name)), nil
}

func describe(role, name string) string {
	if name == "" {
		return role
	}
	return fmt.Sprintf("%s %q", role, name)
}

func textOf(value *accessibility.Value) string {
	var text string
	if value == nil || json.Unmarshal(value.Value, &text) != nil {
		return ""
	}
	return squeeze(text)
}
