// Command bench measures the built Glassbox against its targets, beside a bare reverse proxy. It needs Linux.
// It exits with status 1 if a target is missed or a scenario cannot run.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"
)

// options are what every scenario is given.
type options struct {
	glassbox string
	dataRoot string
	profile  string
}

// scenario starts what it needs, and stops it again. On failure it returns the rows that it got that far.
type scenario struct {
	name, about string
	run         func(context.Context, options) ([]row, error)
}

func scenarios() []scenario {
	return []scenario{
		{"stream", standardLoad().String() + ", through /v1/chat and through a bare proxy.\n  CPU runs from the sends to the stored titles.", streamScenario},
		{"html", htmlAbout, htmlScenario},
		{"crowd", crowdAbout, crowdScenario},
		{"audience", audienceAbout, audienceScenario},
		{"idle", idleAbout, idleScenario},
		{"start", startAbout, startScenario},
		{"commit", commitAbout, commitScenario},
		{"page", "a conversation's page with a cold cache, compressed, headers included", pageScenario},
		{"dashboard", "an operator's dashboard over 100 and 100,000 stored conversations, with 200 more streaming", dashboardScenario},
		{"search", "the search page over a million messages, for the owner of most of them and of a few", searchScenario},
		{"import", "a made-up ChatGPT export through the import command, twice", importScenario},
		{"knowledge", knowledgeAbout, knowledgeScenario},
		{"transform", transformAbout, transformScenario},
		{"usage", usageAbout, usageScenario},
		{"long", longAbout, longScenario},
		{"reply", replyAbout, replyScenario},
	}
}

func main() {
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run() error {
	var names []string
	for _, s := range scenarios() {
		names = append(names, s.name)
	}
	var opts options
	flag.StringVar(&opts.glassbox, "glassbox", "./glassbox", "the built `PROGRAM`")
	flag.StringVar(&opts.dataRoot, "data-root", "/var/tmp", "the `FOLDER`, on a disk, for temporary data")
	flag.StringVar(&opts.profile, "profile", "", "write the CPU profile of the last Glassbox that runs to `FILE`")
	only := flag.String("only", "", "run just the scenarios in a comma-separated `LIST`: "+strings.Join(names, ", "))
	proxyTo := flag.String(proxyFlag, "", "be the bare proxy, in front of `URL`; the benchmark starts this itself")
	flag.Parse()
	if *proxyTo != "" {
		return serveProxy(*proxyTo)
	}
	chosen := names
	if *only != "" {
		chosen = strings.Split(*only, ",")
	}
	for _, name := range chosen {
		if !slices.Contains(names, name) {
			return fmt.Errorf("no scenario is named %q; there are %s", name, strings.Join(names, ", "))
		}
	}

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	fmt.Println(describeMachine())
	var failures []error
	for _, s := range scenarios() {
		if !slices.Contains(chosen, s.name) || ctx.Err() != nil {
			continue
		}
		fmt.Printf("\n%s: %s\n", s.name, s.about)
		rows, err := s.run(ctx, opts)
		fmt.Print(table(rows))
		if err = errors.Join(err, misses(rows), explain(ctx, s, opts, rows)); err != nil {
			failures = append(failures, fmt.Errorf("%s: %w", s.name, err))
		}
	}
	return errors.Join(errors.Join(failures...), ctx.Err())
}
