package barrier

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
)

// Store keeps one run. Its String says where, for messages.
type Store interface {
	fmt.Stringer
	// Load reads the run. One that is not stored is the zero Run.
	Load(ctx context.Context) (*Run, error)
	// Update applies change atomically and durably, and may call it more than once.
	Update(ctx context.Context, change func(*Run) error) (run *Run, changed bool, err error)
	// Watch calls done with the run as it is and after it changes, until that returns true.
	Watch(ctx context.Context, done func(*Run) bool) error
	// Clear deletes the run, even a damaged one.
	Clear(ctx context.Context) (existed bool, err error)
}

// ErrDamaged marks a record that cannot be understood.
var ErrDamaged = errors.New("damaged")

// ErrCleared ends the wait for a run that was deleted.
var ErrCleared = errors.New("the run was cleared (state: absent) during the wait")

// Wait returns once every party has come as far as goal. run is the state
// just after party's own arrival. Even with an error, it returns the last
// state that it saw.
func Wait(ctx context.Context, store Store, run *Run, party string, goal Progress) (*Run, error) {
	var failure error
	done := func(now *Run) bool {
		run = now
		switch {
		case !run.Arrivals[party].Covers(goal):
			failure = ErrCleared
		case run.Aborted != nil:
			failure = run.Aborted
		}
		return failure != nil || len(run.Missing(goal)) == 0
	}
	if !done(run) {
		if err := store.Watch(ctx, done); err != nil {
			return run, err
		}
	}
	return run, failure
}

// formatVersion is the newest format that this release reads, and the one it writes.
const formatVersion = 1

type versioned struct {
	Version int `json:"version"`
}

type runRecord struct {
	versioned
	*Run
}

type progressRecord struct {
	versioned
	*Progress
}

func encodeRun(run *Run) []byte { return encode(runRecord{versioned{formatVersion}, run}) }

func encode(record any) []byte {
	data, _ := json.Marshal(record) // Records hold only text, numbers and the present time.
	return append(data, '\n')
}

func decode(where string, data []byte, record any) error {
	// The version comes first: a newer format may not fit the struct at all.
	var header versioned
	err := json.Unmarshal(data, &header)
	switch {
	case err != nil:
	case header.Version > formatVersion:
		return fmt.Errorf("%s has format %d, from a newer release of Interlock; this one reads up to %d", where, header.Version, formatVersion)
	case header.Version < 1:
		err = errors.New("it has no version")
	default:
		err = json.Unmarshal(data, record)
	}
	if err != nil {
		return fmt.Errorf("%s is %w (state: absent clears the run): %w", where, ErrDamaged, err)
	}
	return nil
}
