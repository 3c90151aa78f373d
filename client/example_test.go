package client_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"os"

	"github.com/rankgate/rankgate/board/fault"
	"github.com/rankgate/rankgate/board/spec"
	"github.com/rankgate/rankgate/client"
	"github.com/rankgate/rankgate/gateway/api"
)

func Example() {
	ctx := context.Background()
	gateway, err := client.New(gatewayURL, gatewayKey)
	if err != nil {
		log.Fatal(err)
	}
	if _, err := gateway.PutBoard(ctx, "sprint", spec.Definition{Regions: []string{"eu", "na"}}); err != nil {
		log.Fatal(err)
	}
	for _, score := range []api.Score{
		{Player: "ada", Region: "eu", Score: spec.Int(120)},
		{Player: "bo", Region: "na", Score: spec.Int(90)},
	} {
		result, err := gateway.Submit(ctx, "sprint", score, client.WithRank())
		if err != nil {
			log.Fatal(err)
		}
		fmt.Printf("%s is %d overall and %d in %s\n", result.Player, result.Rank, result.RegionRank, result.Region)
	}
	// Output:
	// ada is 1 overall and 1 in eu
	// bo is 2 overall and 1 in na
}

func ExampleClient_Entries() {
	gateway := withArena()
	for entry, err := range gateway.Entries(context.Background(), "arena", client.TopQuery{View: client.View{Region: "eu"}}) {
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(entry.Rank, entry.Player, entry.Score)
	}
	// Output:
	// 1 ada 30
	// 2 cy 10
}

func ExampleClient_Player() {
	gateway := withArena()
	for _, player := range []string{"bo", "zed"} {
		switch standing, err := gateway.Player(context.Background(), "arena", player, client.View{}); {
		case errors.Is(err, fault.PlayerNotFound):
			fmt.Println(player, "has not played yet")
		case err != nil:
			log.Fatal(err)
		default:
			fmt.Println(player, "is", standing.Rank, "of", standing.Total)
		}
	}
	// Output:
	// bo is 2 of 3
	// zed has not played yet
}

func ExampleClient_Live() {
	gateway := withArena()
	for page, err := range gateway.Live(context.Background(), "arena", 3, client.View{}) {
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(page.Entries[0].Player, "leads")
		break
	}
	// Output: ada leads
}

func ExampleClient_Export() {
	gateway := withArena()
	export, err := gateway.Export(context.Background(), "arena", client.CSV, client.View{})
	if err != nil {
		log.Fatal(err)
	}
	defer export.Close()
	if _, err := io.Copy(io.Discard, export); err != nil {
		log.Fatal(err)
	}
	fmt.Println(export.Total, "entries of period", export.Period)
	// Output: 3 entries of period all
}

func ExampleVerifyWebhook() {
	http.HandleFunc("POST /settled", func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, 64<<20))
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		webhook, err := client.VerifyWebhook(os.Getenv("WEBHOOK_SECRET"), r.Header, body)
		if err != nil {
			http.Error(w, err.Error(), http.StatusUnauthorized)
			return
		}
		for _, winner := range webhook.Data.Winners {
			log.Printf("under %s, pay %q %d", webhook.ID, winner.Player, winner.Payout)
		}
	})
}
