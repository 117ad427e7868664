package workbook

import (
	"archive/zip"
	"context"
	"fmt"
	"io"
	"path"
	"strings"

	"glassbox/internal/transform/workbook/xmltree"
)

const (
	workbookPart = "xl/workbook.xml"
	typesPart    = "[Content_Types].xml"
	// maxElements bounds the XML that is held at once: all but the rows and the shared strings.
	maxElements = 1_000_000
)

// parts is an XLSX file, with the parts that have been parsed so far.
type parts struct {
	ctx     context.Context
	archive *zip.Reader
	files   map[string]*zip.File
	parser  xmltree.Parser
	trees   map[string]*xmltree.Node
}

func newParts(ctx context.Context, archive *zip.Reader) *parts {
	p := &parts{ctx: ctx, archive: archive, files: map[string]*zip.File{}, trees: map[string]*xmltree.Node{}, parser: xmltree.Parser{Room: maxElements}}
	for _, file := range archive.File {
		p.files[partKey(file.Name)] = file
	}
	return p
}

// partKey is the same for every spelling of a part's name.
func partKey(name string) string { return strings.ToLower(strings.ReplaceAll(name, `\`, "/")) }

// tree parses a part once. It gives nil for one that is missing.
func (p *parts) tree(name string) (*xmltree.Node, error) {
	if tree, parsed := p.trees[partKey(name)]; parsed || p.files[partKey(name)] == nil {
		return tree, nil
	}
	return p.parse(name, nil, "", nil)
}

// parse reads a part, through a filter if one is given, and hands over the children of the element called streamed.
func (p *parts) parse(name string, filter func(io.Reader) io.Reader, streamed string, each func(*xmltree.Node) error) (*xmltree.Node, error) {
	file := p.files[partKey(name)]
	if file == nil {
		return nil, fmt.Errorf("%s is missing", name)
	}
	content, err := file.Open()
	if err != nil {
		return nil, err
	}
	defer func() { _ = content.Close() }()
	in := io.Reader(content)
	if filter != nil {
		in = filter(in)
	}
	tree, err := p.parser.Parse(p.ctx, in, streamed, each)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	p.trees[partKey(name)] = tree
	return tree, nil
}

// relation leads from one part to another. kind is the last word of its type, such as "table".
type relation struct {
	id, kind, target string
	node             *xmltree.Node
}

func relationsPart(name string) string {
	return path.Join(path.Dir(name), "_rels", path.Base(name)+".rels")
}

func (p *parts) relations(name string) ([]relation, error) {
	tree, err := p.tree(relationsPart(name))
	var relations []relation
	for node := range tree.All("Relationship") {
		if node.Attr("TargetMode") == "External" {
			continue
		}
		target, absolute := strings.CutPrefix(partKey(node.Attr("Target")), "/")
		if !absolute {
			target = path.Join(path.Dir(name), target)
		}
		relations = append(relations, relation{id: node.Attr("Id"), kind: path.Base(node.Attr("Type")), target: target, node: node})
	}
	return relations, err
}
