package markdown

import (
	"crypto/sha256"
	"sync"
)

const (
	// maxCachedSpans keeps the cache to about 3 MB.
	maxCachedSpans = 1 << 16
	// entrySpans is an entry's own size, counted in spans.
	entrySpans = 4
)

// codeKey identifies a block of code.
type codeKey struct {
	language *language
	sum      [sha256.Size]byte
}

// lexed is what a lexer made of a block. A slow block ran out of time, and has no spans.
type lexed struct {
	spans []span
	slow  bool
}

// lexedCache spares recent blocks a second lexing, which costs a hundred times more than the
// rest of a render. It holds no text, so a deleted message leaves none behind.
type lexedCache struct {
	mu     sync.Mutex
	blocks map[codeKey]lexed
	size   int
}

func (c *lexedCache) get(key codeKey) (lexed, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	block, ok := c.blocks[key]
	return block, ok
}

func (c *lexedCache) put(key codeKey, block lexed) {
	size := entrySpans + len(block.spans)
	if size > maxCachedSpans {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.blocks == nil || c.size+size > maxCachedSpans {
		c.blocks, c.size = map[codeKey]lexed{}, 0
	}
	c.blocks[key] = block
	c.size += size
}
