package metrics

import (
	"strconv"
	"strings"
	"testing"

	"glassbox/internal/ledger"
	"glassbox/internal/provider"
)

func TestModelsPastTheLimitShareOneSeries(t *testing.T) {
	m := New()
	for n := range 2 * (maxModels + 7) {
		model := provider.Ref{Provider: "lab", Model: strconv.Itoa(n % (maxModels + 7))}
		m.Requested(ledger.Request{Model: model}, ledger.Outcome{Status: ledger.OK, Unserved: true})
	}
	var written strings.Builder
	m.set.WritePrometheus(&written)
	got := written.String()
	if strings.Count(got, `provider="lab"`) != maxModels || !strings.Contains(got, `model="0",status="ok",code=""} 2`) ||
		!strings.Contains(got, `model="other",status="ok",code=""} 14`) {
		t.Error(got)
	}
}
