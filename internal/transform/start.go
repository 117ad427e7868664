package transform

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/jmoiron/sqlx"

	"glassbox/db/chatdb"
	"glassbox/db/transformdb"
	"glassbox/internal/agent"
	"glassbox/internal/chat"
	"glassbox/internal/gateway"
	"glassbox/internal/problem"
	"glassbox/internal/provider"
	"glassbox/internal/transform/workbook"
)

const (
	// MaxFileBytes is the size of the largest file that a run takes.
	MaxFileBytes = 50 << 20
	maxNameRunes = 200
)

// errRepeated undoes a transaction whose work an earlier request has done.
var errRepeated = errors.New("that has been done")

// Upload reads a CSV or XLSX file into a draft run of the viewer's agent, and returns the run's id.
// A file that cannot be read is a problem that says why, and nothing is stored.
func (s *Service) Upload(ctx context.Context, viewer chat.Viewer, agentID, name string, data []byte) (id string, err error) {
	if len(data) > MaxFileBytes {
		return "", problem.New(problem.TooLarge, "A run's file can be up to %d MB.", MaxFileBytes>>20)
	}
	if _, err := s.Store.Agent(ctx, viewer.ID, agentID); err != nil {
		return "", err
	}
	err = s.desk.use(ctx, func() error {
		book, err := workbook.Read(ctx, name, data)
		if err == nil {
			id, err = s.draft(ctx, viewer, agentID, clip(strings.Join(strings.Fields(chat.Clean(name)), " "), maxNameRunes), data, book)
		}
		return err
	})
	return id, err
}

// Blank makes a draft run with an empty workbook, and returns its id.
func (s *Service) Blank(ctx context.Context, viewer chat.Viewer, agentID string) (string, error) {
	return s.draft(ctx, viewer, agentID, "", nil, workbook.Empty())
}

// Again makes a draft with the whole input of another run, for the agent as it is now, and returns its id.
func (s *Service) Again(ctx context.Context, viewer chat.Viewer, id string) (string, error) {
	return s.Store.Copy(ctx, viewer.ID, id)
}

// draft leaves nothing that can be seen if it fails. Upkeep removes the rest.
func (s *Service) draft(ctx context.Context, viewer chat.Viewer, agentID, name string, file []byte, book *workbook.Workbook) (string, error) {
	id, err := s.Store.Receive(ctx, viewer.ID, agentID, name)
	if err != nil {
		return "", err
	}
	var fileBlob string
	if file != nil {
		if fileBlob, err = s.Store.SaveBlob(ctx, id, file); err != nil {
			return "", err
		}
	}
	input, err := s.save(ctx, id, book)
	if err != nil {
		return "", err
	}
	for _, note := range book.Notes() {
		input.Warnings = append(input.Warnings, chat.Clean(note))
	}
	return id, s.Store.Draft(ctx, viewer.ID, id, input, fileBlob, len(file))
}

// Start starts a draft with the agent as it is now: on the whole workbook, or as a trial on its first rows.
// Asking twice for the same starts it once.
func (s *Service) Start(ctx context.Context, viewer chat.Viewer, id string, trial bool) error {
	run, err := s.Store.Run(ctx, viewer.ID, id)
	if err != nil {
		return err
	} else if run.State != agent.Draft {
		return unlessRepeated(startedAs(run, trial))
	}
	if err := s.checkModel(ctx, run.Agent); err != nil {
		return err
	}
	var firstRows agent.Version
	var scales map[string]float64
	if trial {
		err := s.With(ctx, run, 0, func(book *workbook.Workbook) (err error) {
			head := book.Head(agent.TrialRows)
			scales = sheetScales(book, head)
			firstRows, err = s.save(ctx, id, head)
			return err
		})
		if firstRows.Warnings = run.Versions[0].Warnings; err != nil {
			return err
		}
	}
	return unlessRepeated(s.open(ctx, viewer, run.Agent, func(sql *sqlx.Tx) (string, error) {
		held, err := transformdb.Lock(ctx, sql, id)
		if err == nil && held.State != agent.Draft {
			err = startedAs(held.Run, trial)
		} else if err == nil && trial {
			err = transformdb.MakeTrial(ctx, sql, id, firstRows, scales)
		}
		return id, err
	}))
}

// sheetScales is by sheet, since a workbook's other sheets say nothing of what a fill on one would cost.
func sheetScales(whole, head *workbook.Workbook) map[string]float64 {
	scales, sheets := map[string]float64{}, whole.Sheets()
	for i, taken := range head.Sheets() {
		if rows := sheets[i].DataRows(); rows > taken.DataRows() {
			scales[taken.Name()] = float64(rows) / float64(taken.DataRows())
		}
	}
	return scales
}

// StartWhole starts a run of a trial's whole file, with the agent as the trial had it, and returns its id.
// Asking again gives the same run.
func (s *Service) StartWhole(ctx context.Context, viewer chat.Viewer, trialID string) (id string, err error) {
	trial, err := s.Store.Run(ctx, viewer.ID, trialID)
	if err != nil {
		return "", err
	} else if !trial.Trial {
		return "", problem.New(problem.BadRequest, "That run is not a trial.")
	}
	if err := s.checkModel(ctx, trial.Agent); err != nil {
		return "", err
	}
	err = s.open(ctx, viewer, trial.Agent, func(sql *sqlx.Tx) (string, error) {
		held, err := transformdb.Lock(ctx, sql, trialID)
		if id = held.WholeRunID; err != nil {
			return "", err
		} else if id != "" {
			return "", errRepeated
		}
		if id, err = transformdb.Copy(ctx, sql, viewer.ID, trialID); err != nil {
			return "", err
		}
		return id, transformdb.Follow(ctx, sql, trialID, id)
	})
	return id, unlessRepeated(err)
}

// open gives a new conversation to the draft that ready names, and queues it.
func (s *Service) open(ctx context.Context, viewer chat.Viewer, a agent.Agent, ready func(*sqlx.Tx) (string, error)) error {
	return s.Runner.ChangeRun(ctx, viewer, "", func(tx *chatdb.Tx) error {
		return tx.Join(func(sql *sqlx.Tx) error {
			id, err := ready(sql)
			if err != nil {
				return err
			} else if err := transformdb.Admit(ctx, sql, viewer.ID); err != nil {
				return err
			} else if err := transformdb.Start(ctx, sql, id, tx.Conversation.ID, a); err != nil {
				return err
			}
			held, err := transformdb.Lock(ctx, sql, id)
			if err != nil {
				return err
			}
			tx.Write(chat.Update(chat.Change{RunID: chat.To(chat.Optional(id)), Title: chat.To(titleOf(held.Run)), Named: chat.To(true)}))
			return s.move(ctx, tx, sql, held, agent.Queued, 1, "")
		})
	})
}

func titleOf(run agent.Run) chat.Optional {
	title := run.Agent.Name
	if run.FileName != "" {
		title += ": " + clip(run.FileName, 100)
	}
	if run.Trial {
		title += " (trial)"
	}
	return chat.Optional(title)
}

// checkModel refuses at once what the first step would fail on.
func (s *Service) checkModel(ctx context.Context, a agent.Agent) error {
	plan, err := s.plan(ctx, a)
	if err == nil && !slices.ContainsFunc(plan.Routes, func(route gateway.Route) bool { return route.Model.TakesTools != provider.No }) {
		return problem.Invalid("model", "The model %s cannot use tools, which an agent needs. Give the agent another.", plan.Routes[0].Model.Ref)
	}
	return err
}

func startedAs(run agent.Run, trial bool) error {
	if run.Trial == trial {
		return errRepeated
	} else if run.Trial {
		return problem.New(problem.TurnInFlight, "This run has already started as a trial. Its page offers to run the whole file.")
	}
	return problem.New(problem.TurnInFlight, "This run has already started on the whole file.")
}

func unlessRepeated(err error) error {
	if errors.Is(err, errRepeated) {
		return nil
	}
	return err
}

// clip cuts a text to so many characters, and marks the cut.
func clip(text string, runes int) string {
	for offset := range text {
		if runes--; runes < 0 {
			return text[:offset] + "…"
		}
	}
	return text
}
