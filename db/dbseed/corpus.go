package dbseed

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/jmoiron/sqlx"

	"glassbox/db"
	"glassbox/internal/search"
)

// Corpus is a history to search, in conversations of 20 messages over the past year. A question has 5 to 35
// words and a reply 20 to 160. One conversation in ten is written in HanWord, and the others in Word.
type Corpus struct {
	Messages int
	// Major and Minor are the emails of two accounts. Minor owns one conversation in 49, and Major all the others.
	Major, Minor string
}

// OldTopic is in every third message of the oldest tenth of a corpus, and in no other.
const OldTopic = "zeppelin"

const (
	messagesEach = 20
	copiedAtOnce = 200
)

// Fill adds the corpus.
func (c Corpus) Fill(ctx context.Context, database *db.DB) error {
	return load(ctx, database, func(tx *sqlx.Tx) error {
		random := rand.New(rand.NewPCG(1, 2))
		w := corpusWriter{
			total: c.Messages / messagesEach, until: time.Now().Add(-time.Hour), random: random,
			spaced: newLanguage(random, Words, Word, " ", "."), han: newLanguage(random, HanWords, HanWord, "", "。"),
		}
		err := tx.QueryRowContext(ctx, `SELECT major.id, minor.id FROM users major, users minor WHERE major.email = $1 AND minor.email = $2`,
			c.Major, c.Minor).Scan(&w.major, &w.minor)
		for n := 1; n <= w.total && err == nil; n++ {
			if w.add(n); n%copiedAtOnce == 0 || n == w.total {
				err = w.flush(ctx, tx)
			}
		}
		return err
	})
}

type corpusWriter struct {
	total        int
	until        time.Time
	major, minor string
	random       *rand.Rand
	spaced, han  language

	conversations, logs, messages, entries [][]any
}

func (w *corpusWriter) add(n int) {
	owner, tongue := w.major, w.spaced
	if n%49 == 0 {
		owner = w.minor
	}
	if n%10 == 0 {
		tongue = w.han
	}
	at := w.until.Add(-365 * 24 * time.Hour / time.Duration(w.total) * time.Duration(w.total-n))
	id := func(m int) string { return fmt.Sprintf("%012x70008%011x%04x", at.UnixMilli(), n, m) }
	conversation, title := id(0), tongue.write(5)
	w.conversations = append(w.conversations, []any{conversation, owner, title, id(messagesEach), at, at, at})
	w.logs = append(w.logs, []any{conversation, messagesEach, messagesEach})
	w.entries = append(w.entries, []any{conversation, conversation, owner, at, search.Words(title)})
	var parent any
	for m := 1; m <= messagesEach; m++ {
		role, words := "user", 5+w.random.IntN(31)
		if m%2 == 0 {
			role, words = "assistant", 20+w.random.IntN(141)
		}
		message, text, said := id(m), tongue.write(words), at.Add(time.Duration(m)*time.Second)
		if n <= w.total/10 && m%3 == 0 {
			text += " " + OldTopic
		}
		parts := `[{"type": "text", "text": "` + text + `"}]`
		w.messages = append(w.messages, []any{message, conversation, parent, m - 1, m, m, m, role, parts, "complete", "{}", said})
		w.entries = append(w.entries, []any{conversation, message, owner, said, search.Words(text)})
		parent = message
	}
}

func (w *corpusWriter) flush(ctx context.Context, tx *sqlx.Tx) error {
	for table, rows := range map[string]*[][]any{
		"conversations (id, owner_id, title, current_leaf_id, status_since, created_at, active_at)": &w.conversations,
		"logs (id, seq, floor)": &w.logs,
		"messages (id, conversation_id, parent_id, depth, chosen, position, seq, role, parts, outcome, details, created_at)": &w.messages,
		"search_entries (conversation_id, id, owner_id, at, words)":                                                          &w.entries,
	} {
		if err := copyRows(ctx, tx, table, *rows); err != nil {
			return err
		}
		*rows = nil
	}
	return nil
}

func copyRows(ctx context.Context, tx *sqlx.Tx, table string, rows [][]any) (err error) {
	statement, err := tx.PrepareContext(ctx, "COPY "+table+" FROM STDIN")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, statement.Close()) }()
	// A row of no values ends the copy.
	for _, row := range append(rows, nil) {
		if _, err := statement.ExecContext(ctx, row...); err != nil {
			return err
		}
	}
	return nil
}
