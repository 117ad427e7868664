package formats

import (
	"cmp"
	"math"
	"slices"
	"strconv"
)

// forest is a source's nodes, linked by index.
type forest struct {
	nodes    []*node
	byID     map[string]int
	roots    []int
	children [][]int
}

// link builds a forest from parent links alone. An orphan becomes a root, and so does the first node of a cycle.
func link(nodes []*node, byTime bool) forest {
	f := forest{byID: make(map[string]int, len(nodes))}
	for i, n := range nodes {
		first, taken := f.byID[n.id]
		if taken && sameContent(f.nodes[first], n) {
			continue
		}
		for taken = taken || n.id == ""; taken; _, taken = f.byID[n.id] {
			n.id += "#" + strconv.Itoa(i)
		}
		f.byID[n.id] = len(f.nodes)
		f.nodes = append(f.nodes, n)
	}
	parents := make([]int, len(f.nodes))
	for i, n := range f.nodes {
		if parent, found := f.byID[n.parent]; found {
			parents[i] = parent
		} else {
			parents[i] = -1
		}
	}
	cutCycles(parents)
	f.children = make([][]int, len(f.nodes))
	for i, parent := range parents {
		if parent < 0 {
			f.roots = append(f.roots, i)
		} else {
			f.children[parent] = append(f.children[parent], i)
		}
	}
	if byTime {
		f.sort(f.roots, nil)
		for i, n := range f.nodes {
			f.sort(f.children[i], n.children)
		}
	}
	return f
}

func sameContent(a, b *node) bool {
	if a.parent != b.parent || a.role != b.role || len(a.parts) != len(b.parts) {
		return false
	}
	for i := range a.parts {
		if a.parts[i].Text != b.parts[i].Text {
			return false
		}
	}
	return true
}

// cutCycles walks up from each node, and visits none twice.
func cutCycles(parents []int) {
	walkedBy := make([]int, len(parents))
	for start := range parents {
		at := start
		for ; at >= 0 && walkedBy[at] == 0; at = parents[at] {
			walkedBy[at] = start + 1
		}
		if at < 0 || walkedBy[at] != start+1 {
			continue
		}
		first := at
		for member := parents[at]; member != at; member = parents[member] {
			first = min(first, member)
		}
		parents[first] = -1
	}
}

// sort orders siblings as their parent lists them, then by time, then as the file has them.
func (f forest) sort(siblings []int, listed []string) {
	if len(siblings) < 2 {
		return
	}
	// An unlisted sibling gets 0, and comes last.
	rank := map[string]int{}
	for i, id := range listed {
		rank[id] = math.MinInt + i
	}
	slices.SortStableFunc(siblings, func(a, b int) int {
		return cmp.Or(cmp.Compare(rank[f.nodes[a].id], rank[f.nodes[b].id]), f.nodes[a].at.Compare(f.nodes[b].at))
	})
}

// tipBelow follows the last children down from a node.
func (f forest) tipBelow(at int) int {
	for len(f.children[at]) > 0 {
		at = f.children[at][len(f.children[at])-1]
	}
	return at
}
