package gateway

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"glassbox/internal/gateway/llm"
	"glassbox/internal/provider"
)

// Plan is the models that may answer a request, in the order in which to try them. It has at least one.
type Plan struct {
	Routes []Route
	// Budgeted says that a budget may apply.
	Budgeted bool
	role     string
}

func (p *Plan) add(route Route) {
	if slices.ContainsFunc(p.Routes, func(other Route) bool { return other.Model.Ref == route.Model.Ref }) {
		return
	}
	if route.unfit == nil && slices.Contains(route.Model.ClosedTo, p.role) {
		route.unfit = &llm.Error{Code: llm.CodeClosed, Message: "The model is not open to the " + p.role + " role."}
	}
	p.Routes = append(p.Routes, route)
}

// Needs are what a request needs of a model.
type Needs struct{ Images, Tools bool }

// Requiring is the plan with the models that are known to lack a need marked to be skipped.
func (p Plan) Requiring(needs Needs) Plan {
	p.Routes = slices.Clone(p.Routes)
	for i, route := range p.Routes {
		switch {
		case route.unfit != nil:
		case needs.Images && route.Model.TakesImages == provider.No:
			p.Routes[i].unfit = &llm.Error{Code: llm.CodeUnable, Message: "The model cannot see images."}
		case needs.Tools && route.Model.TakesTools == provider.No:
			p.Routes[i].unfit = &llm.Error{Code: llm.CodeUnable, Message: "The model cannot use tools."}
		}
	}
	return p
}

// Preferring is Requiring, unless that leaves no model.
func (p Plan) Preferring(needs Needs) Plan {
	if able := p.Requiring(needs); slices.ContainsFunc(able.Routes, func(route Route) bool { return route.unfit == nil }) {
		return able
	}
	return p
}

// Failover says that a model was passed over for the next.
type Failover struct {
	From, To Route
	// Code is that of the llm.Error, and Reason its message.
	Code, Reason string
}

// Walk gives each model of a plan to try in turn, until one has produced output or ended in some
// way that is not a provider's failure. passing, which may be nil, hears of each that is passed over.
// The answer's bill is that of them all.
func (g *Gateway) Walk(plan Plan, passing func(Failover), try func(Route) (Answer, error)) (answer Answer, err error) {
	var spent Bill
	var failures []*llm.Error
	for i, route := range plan.Routes {
		route.relieved = g.relieved(plan, i)
		failure := route.unfit
		if failure == nil && route.relieved {
			failure = g.health.resting(route)
		}
		if failure == nil {
			answer, err = try(route)
			spent.Add(answer.Bill)
			answer.Bill, answer.Cost, answer.Model = spent, spent.Total(), route.Model.Ref
			failure, _ = errors.AsType[*llm.Error](err)
			if g.health.note(route, failure, answer.Started); failure == nil || answer.Started {
				return answer, err
			}
		}
		if failures = append(failures, failure); i+1 < len(plan.Routes) && passing != nil {
			passing(Failover{From: route, To: plan.Routes[i+1], Code: failure.Code, Reason: failure.Message})
		}
	}
	return answer, exhausted(plan, failures)
}

// relieved reports whether a model after the plan's ith can be asked.
func (g *Gateway) relieved(plan Plan, i int) bool {
	return slices.ContainsFunc(plan.Routes[i+1:], func(next Route) bool { return next.unfit == nil && g.health.resting(next) == nil })
}

// exhausted gives each model's own reason, under the code of the last that was really asked.
func exhausted(plan Plan, failures []*llm.Error) *llm.Error {
	if len(failures) == 1 {
		return failures[0]
	}
	all, reasons := *failures[0], []string{"No model could answer."}
	for i, failure := range failures {
		if plan.Routes[i].unfit == nil {
			all.Code, all.RetryAfter = failure.Code, failure.RetryAfter
		}
		all.Retryable = all.Retryable || failure.Retryable
		reasons = append(reasons, fmt.Sprintf("%s: %s.", plan.Routes[i].Model.Ref, strings.TrimSuffix(failure.Message, ".")))
	}
	all.Message = strings.Join(reasons, " ")
	return &all
}
