package main

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"glassbox/db"
)

const (
	exportMB = 500
	// importTarget is in MB of 1,000,000 bytes, as the export's size is.
	importTarget = 200
)

func importScenario(ctx context.Context, opts options) (rows []row, err error) {
	// No model is called, so the provider's address is never used.
	err = withInstance(ctx, opts, "http://127.0.0.1:1", func(g *instance) error {
		file := filepath.Join(g.dataDir, "conversations.json")
		messages, err := writeExport(file, exportMB*1_000_000)
		if err != nil {
			return err
		}
		rows = append(rows, figure("Export", exportMB, "MB"), figure("Messages", float64(messages), ""))
		for _, name := range []string{"Import", "Importing it again"} {
			cmd, start := g.command("import", file, "--user", email), time.Now()
			var complaints strings.Builder
			cmd.Stderr = &complaints
			peak, err := runForPeak(cmd)
			if err != nil {
				return fmt.Errorf("the import failed: %w\n%s", err, &complaints)
			}
			rows = append(rows,
				figure(name+", peak memory", peak, "MB").atMost(importTarget),
				figure(name+", time", time.Since(start).Seconds(), "s"),
				figure(name+", Glassbox's CPU", (cmd.ProcessState.UserTime()+cmd.ProcessState.SystemTime()).Seconds(), "s"))
			if err := g.expectMessages(ctx, messages); err != nil {
				return err
			}
		}
		return nil
	})
	return rows, err
}

func (g *instance) expectMessages(ctx context.Context, want int) error {
	return g.withDatabase(ctx, func(pool *db.DB) error {
		var stored int
		if err := pool.GetContext(ctx, &stored, `SELECT count(*) FROM messages`); err != nil || stored == want {
			return err
		}
		return fmt.Errorf("%d messages are stored, of %d in the export", stored, want)
	})
}

// writeExport makes up a ChatGPT export of at least size bytes, and counts the messages that it should give.
func writeExport(name string, size int) (messages int, err error) {
	file, err := os.Create(name)
	if err != nil {
		return 0, err
	}
	defer func() { err = errors.Join(err, file.Close()) }()
	out, random := bufio.NewWriter(file), rand.New(rand.NewPCG(1, 1))
	vocabulary := rand.NewZipf(random, 1.1, 2, 50_000)
	separator := "["
	for n, written := 0, 0; written < size; n++ {
		turns := 1 + int(random.ExpFloat64()*8)
		// Now and then a very long one, which is what decides the peak.
		if n%2000 == 100 {
			turns = 1500
		}
		conversation, count := madeUpConversation(n, turns, vocabulary)
		encoded, err := json.Marshal(conversation)
		if err != nil {
			return 0, err
		}
		_, _ = out.WriteString(separator) // Flush reports a failed write.
		_, _ = out.Write(encoded)
		separator, written, messages = ",", written+len(encoded), messages+count
	}
	_, _ = out.WriteString("]")
	return messages, out.Flush()
}

// madeUpConversation regenerates every fifth reply.
func madeUpConversation(n, turns int, vocabulary *rand.Zipf) (conversation map[string]any, messages int) {
	type object = map[string]any
	text := func(words int) string {
		var said []byte
		for range words {
			said = append(strconv.AppendUint(said, 1296+vocabulary.Uint64()*31, 36), ' ')
		}
		return string(said)
	}
	start, mapping := 1_700_000_000+600*n, object{"root": object{"id": "root", "message": nil, "parent": nil}}
	add := func(parent, role string, words int) string {
		messages++
		id := fmt.Sprintf("%08x-0000-4000-8000-%012x", n, messages)
		mapping[id] = object{"id": id, "parent": parent, "message": object{
			"id": id, "author": object{"role": role, "name": nil, "metadata": object{}}, "create_time": float64(start+messages) + 0.25, "update_time": nil,
			"content": object{"content_type": "text", "parts": []string{text(words)}}, "status": "finished_successfully", "end_turn": role == "assistant",
			"weight": 1, "recipient": "all", "channel": nil, "metadata": object{
				"model_slug": "made-up", "default_model_slug": "auto", "parent_id": parent, "request_id": id, "timestamp_": "absolute",
				"finish_details": object{"type": "stop", "stop_tokens": []int{200002}}, "is_complete": true, "citations": []int{}, "content_references": []int{},
			},
		}}
		return id
	}
	leaf := "root"
	for turn := range turns {
		question := add(leaf, "user", 40)
		if leaf = add(question, "assistant", 300); turn%5 == 4 {
			leaf = add(question, "assistant", 300)
		}
	}
	return object{"id": strconv.Itoa(n), "title": text(4), "create_time": start, "current_node": leaf, "mapping": mapping}, messages
}
