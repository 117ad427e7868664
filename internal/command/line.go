// Package command reads the command line, and holds what its commands do once their parts are wired.
package command

import (
	"context"
	"flag"
	"fmt"
	"log/slog"
	"os"
	"slices"
	"strings"

	"glassbox/internal/config"
)

// Program is the wiring behind the commands.
type Program struct {
	Log   func(config.Config) *slog.Logger
	Serve func(ctx context.Context, settings config.Config, forgetKeys bool, log *slog.Logger) error
	// Demo may take a free port in place of a taken one if anyPort is set.
	Demo func(ctx context.Context, settings config.Config, anyPort bool, log *slog.Logger) error
	// WithAccounts opens the database for as long as do runs.
	WithAccounts func(ctx context.Context, settings config.Config, log *slog.Logger, do func(Accounts) error) error
	// WithImports does the same for the import command.
	WithImports func(ctx context.Context, settings config.Config, log *slog.Logger, do func(Imports) error) error
}

// entry is one command.
type entry struct {
	name string
	// operand names the one argument that is not a flag, if the command takes one.
	operand string
	// flags shows, in the usage, those that a reader should not miss.
	flags, summary string
	run            func(context.Context, line) error
}

func (p Program) entries() []entry {
	return []entry{
		{name: "serve", summary: "Migrate the database and serve", run: p.serve},
		{name: "demo", summary: "Serve throwaway data, with a simulated provider and simulated users", run: p.demo},
		{name: "user add", operand: "EMAIL", flags: "--role ROLE", summary: "Add an admin, operator or member; the password comes on standard input", run: p.addUser},
		{name: "user reset", operand: "EMAIL", summary: "Print a one-time link that sets a new password", run: p.resetUser},
		{name: "token create", operand: "EMAIL", summary: "Print a new API token", run: p.createToken},
		{name: "import", operand: "FILE", flags: "--user EMAIL", summary: "Import conversations from ChatGPT, Claude, Open WebUI, LibreChat or Glassbox", run: p.importFile},
		{name: "backup", operand: "FILE", summary: "Write the whole instance to a file, but for its secret key; a server may be running", run: p.backUp},
		{name: "restore", operand: "FILE", summary: "Fill an empty instance from a backup; no server may be running", run: p.restore},
		{name: "version", summary: "Print the version", run: version},
	}
}

// Run runs the command that args name. Its error is flag.ErrHelp once a command has printed its help.
func (p Program) Run(ctx context.Context, args []string) error {
	if len(args) > 0 && slices.Contains([]string{"help", "-h", "--help"}, args[0]) {
		fmt.Print(p.usage())
		return nil
	}
	unknown := args[:min(1, len(args))]
	for _, e := range p.entries() {
		words := strings.Fields(e.name)
		given := args[:min(len(words), len(args))]
		if slices.Equal(given, words) {
			return e.run(ctx, line{FlagSet: flag.NewFlagSet("glassbox "+e.name, flag.ContinueOnError), args: args[len(words):], operand: e.operand})
		}
		if len(given) > 0 && given[0] == words[0] {
			unknown = given
		}
	}
	return fmt.Errorf("%q is not a command\n\n%s", strings.Join(unknown, " "), p.usage())
}

func (p Program) usage() string {
	var text strings.Builder
	text.WriteString("Usage: glassbox COMMAND [flags]\n\n")
	for _, e := range p.entries() {
		fmt.Fprintf(&text, "  %-30s%s\n", e.name+" "+e.operand+" "+e.flags, e.summary)
	}
	return text.String() + "\nAdd --help to a command for its flags.\n"
}

// line is what follows a command's name. The command adds its own flags, and then parses it.
type line struct {
	*flag.FlagSet
	args    []string
	operand string
}

// parse reads the settings, and the operand of a command that names one.
func (l line) parse() (config.Config, string, error) {
	settings, operands, err := config.Parse(l.FlagSet, l.args, os.Getenv)
	if err == nil && len(operands) != len(strings.Fields(l.operand)) {
		err = l.misused()
	}
	return settings, strings.Join(operands, ""), err
}

func (l line) misused() error {
	return fmt.Errorf("usage: %s [flags]", strings.TrimSpace(l.Name()+" "+l.operand))
}
