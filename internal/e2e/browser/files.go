package browser

import (
	"context"
	"encoding/base64"
	"os"
	"path/filepath"

	"github.com/chromedp/cdproto/dom"
	"github.com/chromedp/chromedp"
)

// File is a file on the person's machine.
type File struct {
	Name string
	Data []byte
}

// ChooseFiles picks files in a file input, as its dialog would. Chromium gives such an input the
// role of a button: find it with Button and its label. It works with JavaScript off too.
func (tab *Tab) ChooseFiles(input Locator, files ...File) {
	tab.t.Helper()
	paths := make([]string, len(files))
	for i, file := range files {
		paths[i] = filepath.Join(tab.t.TempDir(), file.Name)
		if err := os.WriteFile(paths[i], file.Data, 0o644); err != nil {
			tab.t.Fatal(err)
		}
	}
	tab.withElement("choosing files in", input, func(ctx context.Context, e element) error {
		_, err := chromedp.Call(ctx, dom.SetFileInputFiles, dom.SetFileInputFilesParams{Files: paths, ObjectID: e})
		return err
	})
}

// PasteFiles pastes files into an element.
func (tab *Tab) PasteFiles(target Locator, files ...File) {
	tab.t.Helper()
	tab.transfer("paste", target, files)
}

// DropFiles drags files over an element and drops them.
func (tab *Tab) DropFiles(target Locator, files ...File) {
	tab.t.Helper()
	tab.transfer("drop", target, files)
}

// transferFiles drops only where the page accepts the drag, as a browser does.
const transferFiles = `function (how, files) {
	const data = new DataTransfer(), init = { bubbles: true, cancelable: true, dataTransfer: data, clipboardData: data };
	for (const [name, bytes] of files) data.items.add(new File([Uint8Array.fromBase64(bytes)], name));
	if (how === "paste") return this.dispatchEvent(new ClipboardEvent("paste", init));
	if (this.dispatchEvent(new DragEvent("dragover", init))) throw new Error("it takes no drop");
	return this.dispatchEvent(new DragEvent("drop", init));
}`

func (tab *Tab) transfer(how string, target Locator, files []File) {
	tab.t.Helper()
	encoded := make([][2]string, len(files))
	for i, file := range files {
		encoded[i] = [2]string{file.Name, base64.StdEncoding.EncodeToString(file.Data)}
	}
	tab.withElement("a "+how+" of files on", target, func(ctx context.Context, e element) error {
		_, err := callOn[bool](ctx, e, transferFiles, how, encoded)
		return err
	})
}
