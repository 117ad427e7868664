package command

import "context"

func (p Program) serve(ctx context.Context, l line) error {
	forgetKeys := l.Bool("forget-keys", false, "erase the stored credentials that another secret key encrypted, and use this one")
	profile := l.String("cpu-profile", "", "write a CPU profile of the whole run to `FILE`")
	settings, _, err := l.parse()
	if err != nil {
		return err
	}
	return profiled(*profile, func() error { return p.Serve(ctx, settings, *forgetKeys, p.Log(settings)) })
}
