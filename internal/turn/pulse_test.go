package turn

import (
	"errors"
	"fmt"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"glassbox/internal/gateway/llm"
	"glassbox/internal/provider"
)

func TestStatusFollowsWhatTheProviderDoes(t *testing.T) {
	text, reasoning := llm.Delta{Text: "a"}, llm.Delta{Reasoning: "a"}
	pause := func(seconds int) { time.Sleep(time.Duration(seconds) * time.Second); synctest.Wait() }
	for name, c := range map[string]struct {
		play func(p *pulse, outage *sync.Map)
		want []string
	}{
		"text dries up, hangs and resumes": {
			func(p *pulse, _ *sync.Map) { p.progress(text); pause(40); p.progress(text); pause(1) },
			[]string{"0s replying ", "2s thinking next_token", "30s stuck true", "40s replying ", "40s stuck false"},
		},
		"a slow model that still produces is never stuck": {
			func(p *pulse, _ *sync.Map) {
				for range 5 {
					p.progress(reasoning)
					pause(29)
				}
			},
			[]string{"0s thinking reasoning"},
		},
		"the first token has longer": {
			func(*pulse, *sync.Map) { pause(100) },
			[]string{"1m30s stuck true"},
		},
		"announced backoff holds the clock": {
			func(p *pulse, _ *sync.Map) { p.backOff(); pause(200); p.sending(); pause(89) },
			[]string{"0s thinking retry", "3m20s thinking first_token"},
		},
		"an outage that ends before the threshold starts the clock again": {
			func(p *pulse, outage *sync.Map) {
				p.progress(reasoning)
				pause(25)
				outage.Store("last", time.Now())
				pause(40)
				outage.Store("last", time.Now())
				p.use(p.model)
				pause(1)
			},
			[]string{"0s thinking reasoning", "55s stuck true"},
		},
		"an outage is not the model's time": {
			func(p *pulse, outage *sync.Map) {
				p.progress(reasoning)
				outage.Store(0, 0)
				time.Sleep(39900 * time.Millisecond)
				outage.Clear()
				pause(15)
			},
			[]string{"0s thinking reasoning", "40s stuck false"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				start := time.Now()
				var mu sync.Mutex
				var got []string
				var outage sync.Map
				note := func(what any, detail any) {
					mu.Lock()
					defer mu.Unlock()
					got = append(got, fmt.Sprintf("%v %v %v", time.Since(start), what, detail))
				}
				model := provider.Model{StuckAfter: 30 * time.Second, FirstTokenAfter: 90 * time.Second}
				lastOutage := func() time.Time {
					at, _ := outage.LoadOrStore("last", time.Time{})
					return at.(time.Time)
				}
				p := newPulse(func(v voice) { note(v.status, v.on) }, model, lastOutage, func(stuck bool) error {
					if _, away := outage.Load(0); away {
						return errors.New("the database is away")
					}
					note("stuck", stuck)
					return nil
				})
				p.sending()
				c.play(p, &outage)
				p.stop()
				synctest.Wait()
				if !slices.Equal(got, c.want) {
					t.Errorf("got %q, want %q", got, c.want)
				}
			})
		})
	}
}
