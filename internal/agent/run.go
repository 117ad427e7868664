package agent

import (
	"slices"
	"time"

	"github.com/shopspring/decimal"

	"glassbox/internal/chat"
)

const (
	// TrialRows is how many rows of each sheet a trial takes.
	TrialRows = 20
	// MaxComment is the most characters in a comment at a gate.
	MaxComment = 2000
)

// State is how a run stands.
type State string

// The states.
const (
	// Draft has its workbook, to be previewed, and has not been started.
	Draft State = "draft"
	// Queued waits for a worker, and Running has one.
	Queued  State = "queued"
	Running State = "running"
	// Review waits at a gate for the owner's verdict on the latest version.
	Review State = "review"
	// Stopped, by a person, and Failed can be resumed.
	Stopped State = "stopped"
	Failed  State = "failed"
	// Rejected, at a gate, and Done are final.
	Rejected State = "rejected"
	Done     State = "done"
)

// Working reports whether a run goes on by itself.
func (s State) Working() bool { return s == Queued || s == Running }

// Resumable reports whether a run can go on from where it halted.
func (s State) Resumable() bool { return s == Stopped || s == Failed }

// Verdict is what became of a version at a gate. It is empty where the step has none.
type Verdict string

// The verdicts. Pending is the one that nobody has given yet.
const (
	Pending  Verdict = "pending"
	Approved Verdict = "approved"
	Redone   Verdict = "redone"
	Refused  Verdict = "rejected"
)

// Run is one go of an agent at one workbook.
type Run struct {
	ID      string `json:"id"`
	OwnerID string `json:"owner_id"`
	// Agent is as it was when the run started. In a draft it is as it is now.
	Agent Agent `json:"agent"`
	// ConversationID is that of the conversation whose turns are the steps. A draft has none.
	ConversationID string `json:"conversation_id"`
	// FileName is empty where the run started from an empty workbook. FileBlob names the file's stored bytes.
	FileName string `json:"file_name"`
	FileBlob string `json:"file_blob"`
	FileSize int64  `json:"file_size"`
	State    State  `json:"state"`
	// Needs is what its conversation needs of a person, such as an answer to a tool's request.
	Needs chat.Need `json:"needs"`
	// Reason says why it failed or was stopped.
	Reason string `json:"reason"`
	Trial  bool   `json:"trial"`
	// Rows counts the data rows that it was given, and WholeRows those of the file, which in a trial can be more.
	Rows      int `json:"rows"`
	WholeRows int `json:"whole_rows"`
	// SheetScales has, for each sheet that a trial cut short, the file's rows for each row that was taken.
	SheetScales map[string]float64 `json:"sheet_scales"`
	// WholeRunID is the run of the whole file that was started from this trial, if one was.
	WholeRunID string `json:"whole_run_id"`
	// Step is the one that is under way, under review, or halted, counting from 1. Once the run is done it is the last.
	Step int `json:"step"`
	// Progress is that of a fill which has begun and not ended.
	Progress *Progress `json:"progress"`
	// Versions start with the input. They are left out of lists.
	Versions []Version  `json:"versions"`
	Spent    chat.Spent `json:"spent"`
	// Estimate is what the whole file would cost. Only a trial that is done has one, and only if all its costs are known.
	Estimate  *decimal.Decimal `json:"estimate"`
	CreatedAt time.Time        `json:"created_at"`
	// StartedAt is zero in a draft, and EndedAt until it is done, rejected, stopped or failed.
	StartedAt time.Time `json:"started_at"`
	EndedAt   time.Time `json:"ended_at"`
}

// Progress is how far a fill has got.
type Progress struct {
	Column string `json:"column"`
	Done   int    `json:"done"`
	Total  int    `json:"total"`
}

// Version is the workbook as one step left it.
type Version struct {
	// Number counts a run's versions from 0, which is the input. A step that is redone has several.
	Number int `json:"number"`
	// Step made it, out of the version Parent. Both are 0 for the input.
	Step   int `json:"step"`
	Parent int `json:"parent"`
	// ReplyID is the reply that ended the step. Those of the step's earlier, unfinished turns come before it.
	ReplyID string `json:"reply_id"`
	// Note is what the model wrote for the next step.
	Note string `json:"note"`
	// Warnings are Glassbox's own words, whatever the note says: rows that could not be filled, or how the input was read.
	Warnings []string `json:"warnings"`
	Rows     int      `json:"rows"`
	Verdict  Verdict  `json:"verdict"`
	// FillScale is, in a trial, how many times as many rows the step would fill in the whole file.
	FillScale float64 `json:"fill_scale"`
	// Comment came with the verdict.
	Comment   string    `json:"comment"`
	CreatedAt time.Time `json:"created_at"`
	// Blob names its stored bytes, of which there are Size. Versions that don't differ share one.
	Blob string `json:"blob"`
	Size int64  `json:"size"`
}

// Stands reports whether later steps build on the version.
func (v Version) Stands() bool { return v.Verdict == "" || v.Verdict == Approved }

// Latest is the newest version, which at a gate is the one to review.
func (r Run) Latest() Version { return r.Versions[len(r.Versions)-1] }

// Result is the newest version that stands: what the next step starts from, or what a finished run gives.
func (r Run) Result() Version {
	for _, version := range slices.Backward(r.Versions) {
		if version.Stands() {
			return version
		}
	}
	return Version{}
}

// Unchanged reports whether the steps that stand have changed nothing.
func (r Run) Unchanged() bool { return r.Result().Blob == r.Versions[0].Blob }

// Call is a change to the workbook within the step under way, as its journal keeps it.
type Call struct {
	// N orders a run's calls.
	N         int    `json:"n"`
	Tool      string `json:"tool"`
	Arguments string `json:"arguments"`
	// Finished is false only for a fill that was cut off. Result is what the model was told.
	Finished bool   `json:"finished"`
	Result   string `json:"result"`
	// Warning is for the version, and replaces that of an earlier call with the same Subject.
	Subject string `json:"subject"`
	Warning string `json:"warning"`
}

// Answers are the values that one batch of a fill gave its rows.
type Answers struct {
	Rows   []int
	Values []string
}
