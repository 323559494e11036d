package main

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/digline/digline-go/internal/upkeep/starter"
)

func exampleModelCommand() *cli.Command {
	return &cli.Command{
		Name: "example-model", Hidden: true,
		Usage:  "serve the demo's model on this machine, as an OpenAI-compatible server",
		Flags:  []cli.Flag{&cli.UintFlag{Name: "port", Value: 8765, Usage: "listen on `PORT`; 0 takes a free one"}},
		Action: exampleModel,
	}
}

func exampleModel(c *cli.Context) error {
	listener, err := net.Listen("tcp", fmt.Sprintf("127.0.0.1:%d", c.Uint("port")))
	if err != nil {
		return err
	}
	server := &http.Server{Handler: http.HandlerFunc(starter.ServeModel), ReadHeaderTimeout: time.Minute}
	defer context.AfterFunc(c.Context, func() { _ = server.Close() })()
	fmt.Fprintf(c.App.Writer, "http://%s/v1\n", listener.Addr())
	if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return c.Err()
}
