openapi: 3.0.3
info:
  title: rankgate
  version: '1'
  description: >-
    Exact global and regional leaderboards on a Redis Cluster. Unknown JSON fields and query parameters are errors.
    Scores cover all of int64, so a client whose numbers are doubles should send them as strings and ask for
    `score_format=string`. Every GET but `live`, `export` and `doctor` also takes HEAD. Any request can get 408 if it
    arrives too slowly, or 431 if its headers are too long, with the usual error body.
  license: {name: MIT}
servers:
  - url: /
security:
  - key: []
tags:
  - {name: Boards, description: Definitions.}
  - {name: Scores, description: Writes.}
  - {name: Rankings, description: Reads.}
  - {name: Seasons, description: Periods and their winners.}
  - {name: Moderation, description: Removals and bans.}
  - {name: Operations, description: The gateway and its cluster.}

paths:
  /v1/boards:
    get:
      operationId: listBoards
      tags: [Boards]
      summary: List boards
      description: In order of name, and only those that the key may see. Needs the `read` role.
      parameters:
        - $ref: '#/components/parameters/ListLimit'
        - $ref: '#/components/parameters/Cursor'
      responses:
        '200':
          description: A page of boards.
          content: {application/json: {schema: {$ref: '#/components/schemas/Boards'}}}
        '400': {$ref: '#/components/responses/BadRequest'}
        '401': {$ref: '#/components/responses/Unauthorized'}
        '403': {$ref: '#/components/responses/Forbidden'}
        '429': {$ref: '#/components/responses/RateLimited'}
        '503': {$ref: '#/components/responses/Unavailable'}
        '500': {$ref: '#/components/responses/Internal'}

  /v1/boards/{board}:
    parameters:
      - $ref: '#/components/parameters/Board'
    put:
      operationId: putBoard
      tags: [Boards]
      summary: Create or update a board
      description: >-
        Replaces the definition: an omitted field takes its default, except `op` and `partitions`, which stay. A change to
        what stored entries mean is refused with `board_conflict`. Needs the `admin` role.
      parameters:
        - $ref: '#/components/parameters/ScoreFormat'
      requestBody:
        required: false
        content: {application/json: {schema: {$ref: '#/components/schemas/Board'}}}
      responses:
        '200':
          description: Updated.
          content: {application/json: {schema: {$ref: '#/components/schemas/Board'}}}
        '201':
          description: Created.
          content: {application/json: {schema: {$ref: '#/components/schemas/Board'}}}
        '400': {$ref: '#/components/responses/BadRequest'}
        '401': {$ref: '#/components/responses/Unauthorized'}
        '403': {$ref: '#/components/responses/Forbidden'}
        '409': {$ref: '#/components/responses/Conflict'}
        '413': {$ref: '#/components/responses/TooLarge'}
        '429': {$ref: '#/components/responses/RateLimited'}
        '503': {$ref: '#/components/responses/Unavailable'}
        '500': {$ref: '#/components/responses/Internal'}
    get:
      operationId: getBoard
      tags: [Boards]
      summary: Read a board's definition
      description: Needs the `read` role.
      parameters:
        - $ref: '#/components/parameters/ScoreFormat'
      responses:
        '200':
          description: The definition, with defaults filled in.
          content: {application/json: {schema: {$ref: '#/components/schemas/Board'}}}
        '400': {$ref: '#/components/responses/BadRequest'}
        '401': {$ref: '#/components/responses/Unauthorized'}
        '403': {$ref: '#/components/responses/Forbidden'}
        '404': {$ref: '#/components/responses/NotFound'}
        '429': {$ref: '#/components/responses/RateLimited'}
        '503': {$ref: '#/components/responses/Unavailable'}
        '500': {$ref: '#/components/responses/Internal'}
    delete:
      operationId: deleteBoard
      tags: [Boards]
      summary: Delete a board and all its data
      description: Needs the `admin` role.
      responses:
        '204':
          description: Deleted.
        '400': {$ref: '#/components/responses/BadRequest'}
        '401': {$ref: '#/components/responses/Unauthorized'}
        '403': {$ref: '#/components/responses/Forbidden'}
        '404': {$ref: '#/components/responses/NotFound'}
        '409': {$ref: '#/components/responses/Conflict'}
        '429': {$ref: '#/components/responses/RateLimited'}
        '503': {$ref: '#/components/responses/Unavailable'}
        '500': {$ref: '#/components/responses/Internal'}

  /v1/boards/{board}/scores:
    parameters:
      - $ref: '#/components/parameters/Board'
    post:
      operationId: submitScore
      tags: [Scores]
      summary: Submit a score
      description: Applies the score to all of its open periods atomically. Needs the `write` role.
      parameters:
        - $ref: '#/components/parameters/Rank'
        - $ref: '#/components/parameters/Calendar'
        - $ref: '#/components/parameters/ScoreFormat'
        - name: Idempotency-Key
          in: header
          description: Another place for the score's `id`.
          schema: {type: string}
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: '#/components/schemas/Score'}}}
      responses:
        '200':
          description: The entry as it now stands.
          content: {application/json: {schema: {$ref: '#/components/schemas/Result'}}}
        '400': {$ref: '#/components/responses/BadRequest'}
        '401': {$ref: '#/components/responses/Unauthorized'}
        '403': {$ref: '#/components/responses/Forbidden'}
        '404': {$ref: '#/components/responses/NotFound'}
        '409': {$ref: '#/components/responses/Conflict'}
        '413': {$ref: '#/components/responses/TooLarge'}
        '429': {$ref: '#/components/responses/RateLimited'}
        '503': {$ref: '#/components/responses/Unavailable'}
        '500': {$ref: '#/components/responses/Internal'}

  /v1/boards/{board}/scores/batch:
    parameters:
      - $ref: '#/components/parameters/Board'
    post:
      operationId: submitBatch
      tags: [Scores]
      summary: Submit up to 1,000 scores
      description: >-
        Items count in order. A refused item holds its own error and does not stop the rest. Needs the `write` role.
      parameters:
        - $ref: '#/components/parameters/Rank'
        - $ref: '#/components/parameters/Calendar'
        - $ref: '#/components/parameters/ScoreFormat'
        - name: Idempotency-Key
          in: header
          description: The `id` of each player's first item without one. Their further items get ids made from it, in turn.
          schema: {type: string}
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: '#/components/schemas/Batch'}}}
      responses:
        '200':
          description: One result for each item, in the same order.
          content: {application/json: {schema: {$ref: '#/components/schemas/BatchResult'}}}
        '400': {$ref: '#/components/responses/BadRequest'}
        '401': {$ref: '#/components/responses/Unauthorized'}
        '403': {$ref: '#/components/responses/Forbidden'}
        '404': {$ref: '#/components/responses/NotFound'}
        '413': {$ref: '#/components/responses/TooLarge'}
        '429': {$ref: '#/components/responses/RateLimited'}
        '503': {$ref: '#/components/responses/Unavailable'}
        '500': {$ref: '#/components/responses/Internal'}

  /v1/boards/{board}/top:
    parameters:
      - $ref: '#/components/parameters/Board'
    get:
      operationId: getTop
      tags: [Rankings]
      summary: Read a page of the standings
      description: Cached, by default for a second. Needs the `read` role.
      parameters:
        - $ref: '#/components/parameters/Period'
        - $ref: '#/components/parameters/Ago'
        - $ref: '#/components/parameters/ScoreFormat'
        - $ref: '#/components/parameters/Region'
        - $ref: '#/components/parameters/Limit'
        - $ref: '#/components/parameters/Offset'
        - $ref: '#/components/parameters/Cursor'
        - $ref: '#/components/parameters/MinScore'
        - $ref: '#/components/parameters/MaxScore'
        - $ref: '#/components/parameters/Fresh'
        - $ref: '#/components/parameters/IfNoneMatch'
      responses:
        '200':
          description: The page.
          headers: {ETag: {$ref: '#/components/headers/ETag'}}
          content: {application/json: {schema: {$ref: '#/components/schemas/Page'}}}
        '304': {$ref: '#/components/responses/NotModified'}
        '400': {$ref: '#/components/responses/BadRequest'}
        '401': {$ref: '#/components/responses/Unauthorized'}
        '403': {$ref: '#/components/responses/Forbidden'}
        '404': {$ref: '#/components/responses/NotFound'}
        '410': {$ref: '#/components/responses/Gone'}
        '429': {$ref: '#/components/responses/RateLimited'}
        '503': {$ref: '#/components/responses/Unavailable'}
        '500': {$ref: '#/components/responses/Internal'}

  /v1/boards/{board}/live:
    parameters:
      - $ref: '#/components/parameters/Board'
    get:
      operationId: watchTop
      tags: [Rankings]
      summary: Follow the top of the standings
      description: >-
        Server-sent events. A `top` event carries a Page, at once and on each change; an `error` event carries a
        Failure. Comment lines are heartbeats. Needs the `read` role.
      parameters:
        - $ref: '#/components/parameters/Period'
        - $ref: '#/components/parameters/Ago'
        - $ref: '#/components/parameters/ScoreFormat'
        - $ref: '#/components/parameters/Region'
        - $ref: '#/components/parameters/Limit'
        - $ref: '#/components/parameters/Offset'
        - $ref: '#/components/parameters/MinScore'
        - $ref: '#/components/parameters/MaxScore'
      responses:
        '200':
          description: The stream.
          content: {text/event-stream: {schema: {type: string}}}
        '400': {$ref: '#/components/responses/BadRequest'}
        '401': {$ref: '#/components/responses/Unauthorized'}
        '403': {$ref: '#/components/responses/Forbidden'}
        '404': {$ref: '#/components/responses/NotFound'}
        '410': {$ref: '#/components/responses/Gone'}
        '429': {$ref: '#/components/responses/RateLimited'}
        '503': {$ref: '#/components/responses/Unavailable'}
        '500': {$ref: '#/components/responses/Internal'}

  /v1/boards/{board}/players/{player}:
    parameters:
      - $ref: '#/components/parameters/Board'
      - $ref: '#/components/parameters/Player'
    get:
      operationId: getPlayer
      tags: [Rankings]
      summary: Read a player's standing
      description: Needs the `read` role.
      parameters:
        - $ref: '#/components/parameters/Period'
        - $ref: '#/components/parameters/Ago'
        - $ref: '#/components/parameters/ScoreFormat'
        - $ref: '#/components/parameters/Region'
      responses:
        '200':
          description: The entry with its global and regional rank.
          content: {application/json: {schema: {$ref: '#/components/schemas/Standing'}}}
        '400': {$ref: '#/components/responses/BadRequest'}
        '401': {$ref: '#/components/responses/Unauthorized'}
        '403': {$ref: '#/components/responses/Forbidden'}
        '404': {$ref: '#/components/responses/NotFound'}
        '410': {$ref: '#/components/responses/Gone'}
        '429': {$ref: '#/components/responses/RateLimited'}
        '503': {$ref: '#/components/responses/Unavailable'}
        '500': {$ref: '#/components/responses/Internal'}
    delete:
      operationId: removePlayer
      tags: [Moderation]
      summary: Remove a player's entries
      description: >-
        From every open period, or from the one named. Of callers that race, one gets 204 and the rest 404. Needs
        the `admin` role.
      parameters:
        - $ref: '#/components/parameters/Period'
        - $ref: '#/components/parameters/Ago'
      responses:
        '204':
          description: Removed.
        '400': {$ref: '#/components/responses/BadRequest'}
        '401': {$ref: '#/components/responses/Unauthorized'}
        '403': {$ref: '#/components/responses/Forbidden'}
        '404': {$ref: '#/components/responses/NotFound'}
        '409': {$ref: '#/components/responses/Conflict'}
        '410': {$ref: '#/components/responses/Gone'}
        '429': {$ref: '#/components/responses/RateLimited'}
        '503': {$ref: '#/components/responses/Unavailable'}
        '500': {$ref: '#/components/responses/Internal'}

  /v1/boards/{board}/players/{player}/around:
    parameters:
      - $ref: '#/components/parameters/Board'
      - $ref: '#/components/parameters/Player'
    get:
      operationId: getAround
      tags: [Rankings]
      summary: Read a player's neighbours
      description: At either end of the board the window slides and keeps its size. Needs the `read` role.
      parameters:
        - $ref: '#/components/parameters/Period'
        - $ref: '#/components/parameters/Ago'
        - $ref: '#/components/parameters/ScoreFormat'
        - $ref: '#/components/parameters/Region'
        - name: before
          in: query
          description: How many entries to give from above the player.
          schema: {type: integer, minimum: 0, maximum: 500, default: 5}
        - name: after
          in: query
          description: How many entries to give from below the player.
          schema: {type: integer, minimum: 0, maximum: 500, default: 5}
      responses:
        '200':
          description: The window, best first.
          content: {application/json: {schema: {$ref: '#/components/schemas/Around'}}}
        '400': {$ref: '#/components/responses/BadRequest'}
        '401': {$ref: '#/components/responses/Unauthorized'}
        '403': {$ref: '#/components/responses/Forbidden'}
        '404': {$ref: '#/components/responses/NotFound'}
        '410': {$ref: '#/components/responses/Gone'}
        '429': {$ref: '#/components/responses/RateLimited'}
        '503': {$ref: '#/components/responses/Unavailable'}
        '500': {$ref: '#/components/responses/Internal'}

  /v1/boards/{board}/lookup:
    parameters:
      - $ref: '#/components/parameters/Board'
    post:
      operationId: lookupPlayers
      tags: [Rankings]
      summary: Rank a list of players
      description: Needs the `read` role.
      parameters:
        - $ref: '#/components/parameters/Period'
        - $ref: '#/components/parameters/Ago'
        - $ref: '#/components/parameters/ScoreFormat'
        - $ref: '#/components/parameters/Region'
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: '#/components/schemas/Lookup'}}}
      responses:
        '200':
          description: Their entries in rank order, and the ids that have none.
          content: {application/json: {schema: {$ref: '#/components/schemas/Friends'}}}
        '400': {$ref: '#/components/responses/BadRequest'}
        '401': {$ref: '#/components/responses/Unauthorized'}
        '403': {$ref: '#/components/responses/Forbidden'}
        '404': {$ref: '#/components/responses/NotFound'}
        '410': {$ref: '#/components/responses/Gone'}
        '413': {$ref: '#/components/responses/TooLarge'}
        '429': {$ref: '#/components/responses/RateLimited'}
        '503': {$ref: '#/components/responses/Unavailable'}
        '500': {$ref: '#/components/responses/Internal'}

  /v1/boards/{board}/rank:
    parameters:
      - $ref: '#/components/parameters/Board'
    get:
      operationId: getScoreRank
      tags: [Rankings]
      summary: Find where a score would land
      description: Writes nothing. Needs the `read` role.
      parameters:
        - name: score
          in: query
          required: true
          description: The score.
          schema: {$ref: '#/components/schemas/NumberText'}
        - name: subscores
          in: query
          explode: false
          description: Its subscores, separated by commas.
          schema: {type: array, maxItems: 4, items: {$ref: '#/components/schemas/NumberText'}}
        - $ref: '#/components/parameters/Period'
        - $ref: '#/components/parameters/Ago'
        - $ref: '#/components/parameters/ScoreFormat'
        - $ref: '#/components/parameters/Region'
        - name: before
          in: query
          description: How many entries to give from above that place.
          schema: {type: integer, minimum: 0, maximum: 500, default: 0}
        - name: after
          in: query
          description: How many entries to give from below that place.
          schema: {type: integer, minimum: 0, maximum: 500, default: 0}
      responses:
        '200':
          description: The rank it would have now.
          content: {application/json: {schema: {$ref: '#/components/schemas/ScoreRank'}}}
        '400': {$ref: '#/components/responses/BadRequest'}
        '401': {$ref: '#/components/responses/Unauthorized'}
        '403': {$ref: '#/components/responses/Forbidden'}
        '404': {$ref: '#/components/responses/NotFound'}
        '410': {$ref: '#/components/responses/Gone'}
        '429': {$ref: '#/components/responses/RateLimited'}
        '503': {$ref: '#/components/responses/Unavailable'}
        '500': {$ref: '#/components/responses/Internal'}

  /v1/boards/{board}/stats:
    parameters:
      - $ref: '#/components/parameters/Board'
    get:
      operationId: getStats
      tags: [Rankings]
      summary: Read counts, percentiles and a histogram
      description: Cached like the top. Needs the `read` role.
      parameters:
        - $ref: '#/components/parameters/Period'
        - $ref: '#/components/parameters/Ago'
        - $ref: '#/components/parameters/ScoreFormat'
        - $ref: '#/components/parameters/Region'
        - $ref: '#/components/parameters/Fresh'
        - $ref: '#/components/parameters/IfNoneMatch'
      responses:
        '200':
          description: The figures.
          headers: {ETag: {$ref: '#/components/headers/ETag'}}
          content: {application/json: {schema: {$ref: '#/components/schemas/Stats'}}}
        '304': {$ref: '#/components/responses/NotModified'}
        '400': {$ref: '#/components/responses/BadRequest'}
        '401': {$ref: '#/components/responses/Unauthorized'}
        '403': {$ref: '#/components/responses/Forbidden'}
        '404': {$ref: '#/components/responses/NotFound'}
        '410': {$ref: '#/components/responses/Gone'}
        '429': {$ref: '#/components/responses/RateLimited'}
        '503': {$ref: '#/components/responses/Unavailable'}
        '500': {$ref: '#/components/responses/Internal'}

  /v1/boards/{board}/export:
    parameters:
      - $ref: '#/components/parameters/Board'
    get:
      operationId: exportBoard
      tags: [Rankings]
      summary: Stream the whole standings
      description: One snapshot, in rank order. A failure part-way aborts the connection. Needs the `read` role.
      parameters:
        - name: format
          in: query
          description: CSV or JSON Lines.
          schema: {type: string, enum: [csv, jsonl], default: csv}
        - $ref: '#/components/parameters/Period'
        - $ref: '#/components/parameters/Ago'
        - $ref: '#/components/parameters/ScoreFormat'
        - $ref: '#/components/parameters/Region'
      responses:
        '200':
          description: The entries.
          headers:
            Rankgate-Total: {required: true, description: How many entries follow., schema: {type: integer}}
            Rankgate-Period: {required: true, description: The period's id., schema: {type: string}}
          content:
            text/csv:
              schema:
                type: string
                description: >-
                  Columns rank, player, region, score, subscore1 to N, at and metadata. A player or metadata cell that
                  a spreadsheet would run as a formula starts with an added apostrophe.
            application/x-ndjson:
              schema: {type: string, description: One ExportLine on each line.}
        '400': {$ref: '#/components/responses/BadRequest'}
        '401': {$ref: '#/components/responses/Unauthorized'}
        '403': {$ref: '#/components/responses/Forbidden'}
        '404': {$ref: '#/components/responses/NotFound'}
        '410': {$ref: '#/components/responses/Gone'}
        '429': {$ref: '#/components/responses/RateLimited'}
        '503': {$ref: '#/components/responses/Unavailable'}
        '500': {$ref: '#/components/responses/Internal'}

  /v1/boards/{board}/periods:
    parameters:
      - $ref: '#/components/parameters/Board'
    get:
      operationId: listPeriods
      tags: [Seasons]
      summary: List periods
      description: Newest first, without their winners. Needs the `read` role.
      parameters:
        - $ref: '#/components/parameters/Calendar'
        - $ref: '#/components/parameters/ListLimit'
        - $ref: '#/components/parameters/Cursor'
        - $ref: '#/components/parameters/ScoreFormat'
      responses:
        '200':
          description: A page of periods.
          content: {application/json: {schema: {$ref: '#/components/schemas/Periods'}}}
        '400': {$ref: '#/components/responses/BadRequest'}
        '401': {$ref: '#/components/responses/Unauthorized'}
        '403': {$ref: '#/components/responses/Forbidden'}
        '404': {$ref: '#/components/responses/NotFound'}
        '429': {$ref: '#/components/responses/RateLimited'}
        '503': {$ref: '#/components/responses/Unavailable'}
        '500': {$ref: '#/components/responses/Internal'}

  /v1/boards/{board}/periods/{period}:
    parameters:
      - $ref: '#/components/parameters/Board'
      - $ref: '#/components/parameters/PeriodID'
    get:
      operationId: getPeriod
      tags: [Seasons]
      summary: Read a period and its winners
      description: Needs the `read` role.
      parameters:
        - $ref: '#/components/parameters/Ago'
        - $ref: '#/components/parameters/ScoreFormat'
      responses:
        '200':
          description: The period.
          content: {application/json: {schema: {$ref: '#/components/schemas/Period'}}}
        '400': {$ref: '#/components/responses/BadRequest'}
        '401': {$ref: '#/components/responses/Unauthorized'}
        '403': {$ref: '#/components/responses/Forbidden'}
        '404': {$ref: '#/components/responses/NotFound'}
        '429': {$ref: '#/components/responses/RateLimited'}
        '503': {$ref: '#/components/responses/Unavailable'}
        '500': {$ref: '#/components/responses/Internal'}

  /v1/boards/{board}/periods/{period}/close:
    parameters:
      - $ref: '#/components/parameters/Board'
      - $ref: '#/components/parameters/PeriodID'
    post:
      operationId: closePeriod
      tags: [Seasons]
      summary: End a period now
      description: A manual calendar opens its next. Needs the `admin` role.
      parameters:
        - $ref: '#/components/parameters/ScoreFormat'
      responses:
        '200':
          description: The period.
          content: {application/json: {schema: {$ref: '#/components/schemas/Period'}}}
        '400': {$ref: '#/components/responses/BadRequest'}
        '401': {$ref: '#/components/responses/Unauthorized'}
        '403': {$ref: '#/components/responses/Forbidden'}
        '404': {$ref: '#/components/responses/NotFound'}
        '409': {$ref: '#/components/responses/Conflict'}
        '429': {$ref: '#/components/responses/RateLimited'}
        '503': {$ref: '#/components/responses/Unavailable'}
        '500': {$ref: '#/components/responses/Internal'}

  /v1/boards/{board}/periods/{period}/webhook:
    parameters:
      - $ref: '#/components/parameters/Board'
      - $ref: '#/components/parameters/PeriodID'
    post:
      operationId: resendWebhook
      tags: [Seasons]
      summary: Send a settlement's webhook again
      description: The webhook's body is an Event. Needs the `admin` role.
      parameters:
        - $ref: '#/components/parameters/Ago'
      responses:
        '202':
          description: Queued.
          content: {application/json: {schema: {$ref: '#/components/schemas/Delivery'}}}
        '400': {$ref: '#/components/responses/BadRequest'}
        '401': {$ref: '#/components/responses/Unauthorized'}
        '403': {$ref: '#/components/responses/Forbidden'}
        '404': {$ref: '#/components/responses/NotFound'}
        '409': {$ref: '#/components/responses/Conflict'}
        '429': {$ref: '#/components/responses/RateLimited'}
        '503': {$ref: '#/components/responses/Unavailable'}
        '500': {$ref: '#/components/responses/Internal'}

  /v1/boards/{board}/combine:
    parameters:
      - $ref: '#/components/parameters/Board'
    post:
      operationId: combineBoards
      tags: [Seasons]
      summary: Fill this board from others
      description: >-
        A weighted union or intersection. Readers never see a half-filled result. Needs the `admin` role.
      parameters:
        - $ref: '#/components/parameters/Period'
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: '#/components/schemas/Combine'}}}
      responses:
        '200':
          description: The period that was filled.
          content: {application/json: {schema: {$ref: '#/components/schemas/Combined'}}}
        '400': {$ref: '#/components/responses/BadRequest'}
        '401': {$ref: '#/components/responses/Unauthorized'}
        '403': {$ref: '#/components/responses/Forbidden'}
        '404': {$ref: '#/components/responses/NotFound'}
        '409': {$ref: '#/components/responses/Conflict'}
        '410': {$ref: '#/components/responses/Gone'}
        '413': {$ref: '#/components/responses/TooLarge'}
        '429': {$ref: '#/components/responses/RateLimited'}
        '503': {$ref: '#/components/responses/Unavailable'}
        '500': {$ref: '#/components/responses/Internal'}

  /v1/boards/{board}/bans:
    parameters:
      - $ref: '#/components/parameters/Board'
    get:
      operationId: listBans
      tags: [Moderation]
      summary: List banned players
      description: Needs the `read` role.
      parameters:
        - $ref: '#/components/parameters/ListLimit'
        - $ref: '#/components/parameters/Cursor'
      responses:
        '200':
          description: A page of bans, in order of player.
          content: {application/json: {schema: {$ref: '#/components/schemas/Bans'}}}
        '400': {$ref: '#/components/responses/BadRequest'}
        '401': {$ref: '#/components/responses/Unauthorized'}
        '403': {$ref: '#/components/responses/Forbidden'}
        '404': {$ref: '#/components/responses/NotFound'}
        '429': {$ref: '#/components/responses/RateLimited'}
        '503': {$ref: '#/components/responses/Unavailable'}
        '500': {$ref: '#/components/responses/Internal'}

  /v1/boards/{board}/bans/{player}:
    parameters:
      - $ref: '#/components/parameters/Board'
      - $ref: '#/components/parameters/Player'
    get:
      operationId: getBan
      tags: [Moderation]
      summary: Ask whether a player is banned
      description: Needs the `read` role.
      responses:
        '200':
          description: The answer, also for a player whom the board has never seen.
          content: {application/json: {schema: {$ref: '#/components/schemas/BanState'}}}
        '400': {$ref: '#/components/responses/BadRequest'}
        '401': {$ref: '#/components/responses/Unauthorized'}
        '403': {$ref: '#/components/responses/Forbidden'}
        '404': {$ref: '#/components/responses/NotFound'}
        '429': {$ref: '#/components/responses/RateLimited'}
        '503': {$ref: '#/components/responses/Unavailable'}
        '500': {$ref: '#/components/responses/Internal'}
    put:
      operationId: banPlayer
      tags: [Moderation]
      summary: Ban a player
      description: Hides their entries and refuses their writes. Needs the `admin` role.
      responses:
        '204':
          description: Banned.
        '400': {$ref: '#/components/responses/BadRequest'}
        '401': {$ref: '#/components/responses/Unauthorized'}
        '403': {$ref: '#/components/responses/Forbidden'}
        '404': {$ref: '#/components/responses/NotFound'}
        '429': {$ref: '#/components/responses/RateLimited'}
        '503': {$ref: '#/components/responses/Unavailable'}
        '500': {$ref: '#/components/responses/Internal'}
    delete:
      operationId: unbanPlayer
      tags: [Moderation]
      summary: Lift a ban
      description: Restores the player's entries. Needs the `admin` role.
      responses:
        '204':
          description: Not banned any more.
        '400': {$ref: '#/components/responses/BadRequest'}
        '401': {$ref: '#/components/responses/Unauthorized'}
        '403': {$ref: '#/components/responses/Forbidden'}
        '404': {$ref: '#/components/responses/NotFound'}
        '429': {$ref: '#/components/responses/RateLimited'}
        '503': {$ref: '#/components/responses/Unavailable'}
        '500': {$ref: '#/components/responses/Internal'}

  /v1/players/{player}:
    parameters:
      - $ref: '#/components/parameters/Player'
    delete:
      operationId: erasePlayer
      tags: [Moderation]
      summary: Erase a player everywhere
      description: From every board, period and settlement. Needs the `admin` role.
      responses:
        '204':
          description: Erased.
        '400': {$ref: '#/components/responses/BadRequest'}
        '401': {$ref: '#/components/responses/Unauthorized'}
        '403': {$ref: '#/components/responses/Forbidden'}
        '429': {$ref: '#/components/responses/RateLimited'}
        '503': {$ref: '#/components/responses/Unavailable'}
        '500': {$ref: '#/components/responses/Internal'}

  /v1/access:
    get:
      operationId: getAccess
      tags: [Operations]
      summary: Read what the key may do
      description: Needs any key.
      responses:
        '200':
          description: The key's role and scope.
          content: {application/json: {schema: {$ref: '#/components/schemas/Access'}}}
        '400': {$ref: '#/components/responses/BadRequest'}
        '401': {$ref: '#/components/responses/Unauthorized'}
        '403': {$ref: '#/components/responses/Forbidden'}
        '429': {$ref: '#/components/responses/RateLimited'}
        '503': {$ref: '#/components/responses/Unavailable'}
        '500': {$ref: '#/components/responses/Internal'}

  /v1/cluster:
    get:
      operationId: getCluster
      tags: [Operations]
      summary: Read the nodes and hit rates
      description: Needs the `admin` role.
      parameters:
        - name: board
          in: query
          description: Adds where this board's partitions lie.
          schema: {type: string}
      responses:
        '200':
          description: The cluster as this gateway sees it.
          content: {application/json: {schema: {$ref: '#/components/schemas/Cluster'}}}
        '400': {$ref: '#/components/responses/BadRequest'}
        '401': {$ref: '#/components/responses/Unauthorized'}
        '403': {$ref: '#/components/responses/Forbidden'}
        '404': {$ref: '#/components/responses/NotFound'}
        '429': {$ref: '#/components/responses/RateLimited'}
        '503': {$ref: '#/components/responses/Unavailable'}
        '500': {$ref: '#/components/responses/Internal'}

  /v1/doctor:
    get:
      operationId: getDoctor
      tags: [Operations]
      summary: Check the deployment
      description: Needs the `admin` role.
      parameters:
        - name: verify
          in: query
          description: Also checks every entry of this board, which may take minutes.
          schema: {type: string}
      responses:
        '200':
          description: The findings, healthy or not.
          content: {application/json: {schema: {$ref: '#/components/schemas/Report'}}}
        '400': {$ref: '#/components/responses/BadRequest'}
        '401': {$ref: '#/components/responses/Unauthorized'}
        '403': {$ref: '#/components/responses/Forbidden'}
        '404': {$ref: '#/components/responses/NotFound'}
        '429': {$ref: '#/components/responses/RateLimited'}
        '503': {$ref: '#/components/responses/Unavailable'}
        '500': {$ref: '#/components/responses/Internal'}

  /healthz:
    get:
      operationId: getHealth
      tags: [Operations]
      summary: Check that the gateway runs
      description: Needs no key.
      security: []
      responses:
        '200':
          description: It runs.
          content: {application/json: {schema: {$ref: '#/components/schemas/Health'}}}

  /readyz:
    get:
      operationId: getReadiness
      tags: [Operations]
      summary: Check that the gateway can serve
      description: Needs no key.
      security: []
      responses:
        '200':
          description: It can.
          content: {application/json: {schema: {$ref: '#/components/schemas/Health'}}}
        '503': {$ref: '#/components/responses/Unavailable'}

  /metrics:
    get:
      operationId: getMetrics
      tags: [Operations]
      summary: Read Prometheus metrics
      description: Needs any key.
      responses:
        '200':
          description: The metrics.
          content: {text/plain: {schema: {type: string}}}
        '400': {$ref: '#/components/responses/BadRequest'}
        '401': {$ref: '#/components/responses/Unauthorized'}
        '403': {$ref: '#/components/responses/Forbidden'}
        '429': {$ref: '#/components/responses/RateLimited'}
        '503': {$ref: '#/components/responses/Unavailable'}
        '500': {$ref: '#/components/responses/Internal'}

  /openapi.yaml:
    get:
      operationId: getOpenAPI
      tags: [Operations]
      summary: Read this document
      description: Needs no key.
      security: []
      responses:
        '200':
          description: This document.
          content: {application/yaml: {schema: {type: object}}}

components:
  securitySchemes:
    key:
      type: http
      scheme: bearer
      description: A gateway that has no keys needs none, and listens only on loopback.

  parameters:
    Board:
      name: board
      in: path
      required: true
      schema: {$ref: '#/components/schemas/BoardName'}
    Player:
      name: player
      in: path
      required: true
      description: Percent-encoded, so `red/fox` is `red%2Ffox`.
      schema: {$ref: '#/components/schemas/Player'}
    PeriodID:
      name: period
      in: path
      required: true
      description: A period's id, or a calendar's name for its current period.
      schema: {type: string}
    Period:
      name: period
      in: query
      description: A period's id, or a calendar's name for its current period. The default is the first calendar.
      schema: {type: string}
    Ago:
      name: ago
      in: query
      description: How many periods to go back from a calendar's current one.
      schema: {type: integer, minimum: 0}
    ScoreFormat:
      name: score_format
      in: query
      description: Whether scores in the answer are JSON numbers or strings.
      schema: {type: string, enum: [number, string], default: number}
    Region:
      name: region
      in: query
      description: Answers for this region alone, with ranks counted within it.
      schema: {type: string}
    Limit:
      name: limit
      in: query
      description: The most entries to give.
      schema: {type: integer, minimum: 1, maximum: 1000, default: 10}
    ListLimit:
      name: limit
      in: query
      description: The most items to give.
      schema: {type: integer, minimum: 1, maximum: 1000, default: 100}
    Offset:
      name: offset
      in: query
      description: How many entries to skip. Any depth is allowed.
      schema: {type: integer, minimum: 0, default: 0}
    MinScore:
      name: min_score
      in: query
      description: Leaves out lower scores, from `total` too.
      schema: {$ref: '#/components/schemas/NumberText'}
    MaxScore:
      name: max_score
      in: query
      description: Leaves out higher scores, from `total` too.
      schema: {$ref: '#/components/schemas/NumberText'}
    Cursor:
      name: cursor
      in: query
      description: The `next_cursor` of the page before.
      schema: {type: string}
    Fresh:
      name: fresh
      in: query
      description: Skips the cache. For `write` and `admin` keys.
      schema: {type: boolean, default: false}
    Calendar:
      name: calendar
      in: query
      description: Keeps to this calendar of the board, instead of all.
      schema: {type: string}
    Rank:
      name: rank
      in: query
      description: Adds `rank` and `region_rank` to the answer.
      schema: {type: boolean, default: false}
    IfNoneMatch:
      name: If-None-Match
      in: header
      description: The ETag of an earlier answer.
      schema: {type: string}

  headers:
    ETag:
      description: Send it as If-None-Match to get 304 while the answer stands.
      schema: {type: string}
    RetryAfter:
      required: true
      description: Seconds to wait before trying again.
      schema: {type: integer, minimum: 1}

  responses:
    NotModified:
      description: The answer that had this ETag still stands.
    BadRequest:
      description: >-
        `invalid_request`, `invalid_board`, `invalid_score`, `invalid_cursor`, `unknown_region`, `score_out_of_range`
        or `limit_exceeded`.
      content: {application/json: {schema: {$ref: '#/components/schemas/Failure'}}}
    Unauthorized:
      description: '`unauthorized`: the key is missing or unknown.'
      content: {application/json: {schema: {$ref: '#/components/schemas/Failure'}}}
    Forbidden:
      description: '`forbidden` or `player_banned`.'
      content: {application/json: {schema: {$ref: '#/components/schemas/Failure'}}}
    NotFound:
      description: '`board_not_found`, `player_not_found`, `period_not_found` or `not_found`.'
      content: {application/json: {schema: {$ref: '#/components/schemas/Failure'}}}
    Conflict:
      description: '`board_conflict`, `id_conflict`, `score_overflow`, `period_closed` or `conflict`.'
      content: {application/json: {schema: {$ref: '#/components/schemas/Failure'}}}
    Gone:
      description: '`period_expired`: the board no longer keeps the entries of this period.'
      content: {application/json: {schema: {$ref: '#/components/schemas/Failure'}}}
    TooLarge:
      description: '`body_too_large`: the body is over 8 MiB.'
      content: {application/json: {schema: {$ref: '#/components/schemas/Failure'}}}
    RateLimited:
      description: '`rate_limited`: the key is over its rate.'
      headers: {Retry-After: {$ref: '#/components/headers/RetryAfter'}}
      content: {application/json: {schema: {$ref: '#/components/schemas/Failure'}}}
    Internal:
      description: '`internal`: a fault in the gateway.'
      content: {application/json: {schema: {$ref: '#/components/schemas/Failure'}}}
    Unavailable:
      description: >-
        `unavailable`, or on a write `not_applied` (nothing changed) or `outcome_unknown` (repeat it with the same `id`).
      headers: {Retry-After: {$ref: '#/components/headers/RetryAfter'}}
      content: {application/json: {schema: {$ref: '#/components/schemas/Failure'}}}

  schemas:
    BoardName:
      type: string
      pattern: '^[A-Za-z0-9][A-Za-z0-9_.:-]{0,127}$'
      example: arena
    Player:
      type: string
      minLength: 1
      maxLength: 256
      description: Up to 256 bytes of UTF-8 without control characters, compared exactly. Not `.` or `..`.
      example: ada
    Region:
      type: string
      description: Case-insensitive, and answered in lower case.
      example: eu
    NumberText:
      type: string
      pattern: '^-?[0-9]+(\.[0-9]+)?([eE][+-]?[0-9]+)?$'
    Number:
      description: An exact decimal, as a JSON number or a string. Scaled by the board's `decimals`, it fits an int64.
      oneOf:
        - {type: number}
        - {$ref: '#/components/schemas/NumberText'}
      example: 120
    Subscores: {type: array, maxItems: 4, items: {$ref: '#/components/schemas/Number'}}
    Rank: {type: integer, format: int64, minimum: 1}
    Count: {type: integer, format: int64, minimum: 0}
    Time: {type: string, format: date-time}
    Duration: {type: string, description: 'Such as `90s`, `1h30m` or `30d`.'}
    Metadata: {description: 'Any JSON value but null, of at most 4 KiB and 16 levels.'}
    PeriodID:
      type: string
      description: >-
        `all`, `2027-01-02`, `2027-W01`, `2027-01`, a window's name, `NAME.1` for a manual calendar, or
        `NAME.20270102T100000Z` for a cron calendar.
    NextCursor: {type: string, description: Continues the list as `cursor`. Absent on the last page.}
    Stale: {type: boolean, description: True for an old cached answer that is served because Redis is failing.}
    Order: {type: string, enum: [desc, asc], description: '`asc` where lower is better.'}
    Op:
      type: string
      enum: [best, set, incr, once]
      description: Keep the better score, keep the latest, add, or keep the first.
    Entries: {type: array, items: {$ref: '#/components/schemas/Entry'}}

    Failure:
      type: object
      additionalProperties: false
      required: [error]
      properties:
        error: {$ref: '#/components/schemas/Error'}
    Error:
      type: object
      additionalProperties: false
      required: [code, message]
      properties:
        code:
          type: string
          enum: [invalid_request, invalid_board, invalid_score, invalid_cursor, unknown_region, score_out_of_range,
            limit_exceeded, unauthorized, forbidden, player_banned, not_found, board_not_found, player_not_found,
            period_not_found, method_not_allowed, board_conflict, id_conflict, score_overflow, period_closed, conflict,
            period_expired, body_too_large, rate_limited, internal, unavailable, not_applied, outcome_unknown]
        message: {type: string, minLength: 1, description: Names the cause and what would be right.}

    Board:
      type: object
      additionalProperties: false
      description: Every field is optional in a request, and a board may be sent back as it was read.
      properties:
        name: {$ref: '#/components/schemas/BoardName'}
        regions:
          type: array
          maxItems: 256
          items: {$ref: '#/components/schemas/Region'}
          default: [default]
          description: May be added to later.
        order: {$ref: '#/components/schemas/Order'}
        op: {$ref: '#/components/schemas/Op'}
        ties:
          type: string
          enum: [first, last, shared]
          default: first
          description: Whether the earlier or the later of equal scores ranks higher, or they share a rank (1, 2, 2, 4).
        decimals:
          type: integer
          minimum: 0
          maximum: 9
          default: 0
          description: A score with more places is refused, never rounded.
        subscores:
          type: array
          maxItems: 4
          items: {$ref: '#/components/schemas/Order'}
          description: Further columns, compared after the score.
        min_score: {$ref: '#/components/schemas/Number'}
        max_score: {$ref: '#/components/schemas/Number'}
        periods:
          type: array
          maxItems: 8
          items: {$ref: '#/components/schemas/Calendar'}
          default: [all]
          description: The calendars that each write feeds. The first is the default for reads.
        timezone: {type: string, default: UTC, description: The IANA zone in which calendars turn.}
        grace: {$ref: '#/components/schemas/Duration'}
        keep:
          type: integer
          minimum: 0
          description: How many closed periods of each calendar keep their entries. By default all do.
        max_size: {type: integer, minimum: 0, description: Trims the entries past this rank.}
        inactive_after: {$ref: '#/components/schemas/Duration'}
        rewards: {$ref: '#/components/schemas/Rewards'}
        partitions: {type: integer, minimum: 1, maximum: 256, description: By default one for each primary.}
        created_at: {$ref: '#/components/schemas/Time'}
      example: {regions: [eu, na], op: incr, periods: [monthly, all], rewards: {top: 50, pool: 100000}}
    Calendar:
      oneOf:
        - {type: string, enum: [all, daily, weekly, monthly]}
        - type: object
          additionalProperties: false
          description: A name with one of `cron`, `manual`, or `start` and `end`.
          required: [name]
          properties:
            name: {type: string}
            cron: {type: string, example: 0 18 * * FRI}
            start: {$ref: '#/components/schemas/Time'}
            end: {$ref: '#/components/schemas/Time'}
            manual: {type: boolean}
    Rewards:
      type: object
      additionalProperties: false
      description: Shares of a pool for the top ranks, tier rewards, or both.
      properties:
        top: {$ref: '#/components/schemas/Rank'}
        pool: {$ref: '#/components/schemas/Count'}
        split: {type: string, enum: [equal, by_score], default: equal}
        tiers:
          type: array
          items:
            type: object
            additionalProperties: false
            required: [to_rank, reward]
            properties:
              to_rank: {$ref: '#/components/schemas/Rank'}
              reward: {description: Any JSON value. It goes to the ranks after the tier before.}
    Boards:
      type: object
      additionalProperties: false
      required: [boards]
      properties:
        boards: {type: array, items: {$ref: '#/components/schemas/Board'}}
        next_cursor: {$ref: '#/components/schemas/NextCursor'}

    Score:
      type: object
      additionalProperties: false
      description: >-
        `region` is required where the board has several, and moves the player's entry. `op` overrides the board's.
        `at` is when the score was earned (by default now, at most a minute ahead): it picks the periods and breaks
        ties. Without `metadata`, what is stored stays.
      required: [player, score]
      properties:
        player: {$ref: '#/components/schemas/PlayerOrInteger'}
        region: {$ref: '#/components/schemas/Region'}
        score: {$ref: '#/components/schemas/Number'}
        subscores: {$ref: '#/components/schemas/Subscores'}
        op: {$ref: '#/components/schemas/Op'}
        metadata: {$ref: '#/components/schemas/Metadata'}
        at: {$ref: '#/components/schemas/Time'}
        id:
          oneOf: [{type: string, maxLength: 256}, {type: integer}]
          description: A repeat for the same player within the window (by default 15 minutes) changes nothing.
      example: {player: ada, region: eu, score: 120, id: match-81}
    PlayerOrInteger:
      description: An integer is taken as its digits.
      oneOf:
        - {$ref: '#/components/schemas/Player'}
        - {type: integer}
    Batch:
      type: object
      additionalProperties: false
      required: [scores]
      properties:
        scores: {type: array, maxItems: 1000, items: {$ref: '#/components/schemas/Score'}}
    Result:
      type: object
      additionalProperties: false
      description: The entry in the first period that took the score. The ranks come only with `rank=true`.
      required: [player, region, score, achieved_at, period, changed, duplicate]
      properties:
        rank: {$ref: '#/components/schemas/Rank'}
        player: {$ref: '#/components/schemas/Player'}
        region: {$ref: '#/components/schemas/Region'}
        score: {$ref: '#/components/schemas/Number'}
        subscores: {$ref: '#/components/schemas/Subscores'}
        achieved_at: {$ref: '#/components/schemas/Time'}
        metadata: {$ref: '#/components/schemas/Metadata'}
        region_rank: {$ref: '#/components/schemas/Rank'}
        period: {$ref: '#/components/schemas/PeriodID'}
        changed: {type: boolean}
        duplicate: {type: boolean, description: True when the `id` had been seen before.}
        periods:
          type: array
          items: {$ref: '#/components/schemas/PeriodResult'}
          description: Given where the board has several calendars.
    PeriodResult:
      type: object
      additionalProperties: false
      required: [period, changed]
      properties:
        period: {$ref: '#/components/schemas/PeriodID'}
        closed: {type: boolean, description: True when the period no longer took the score.}
        changed: {type: boolean}
        score: {$ref: '#/components/schemas/Number'}
        subscores: {$ref: '#/components/schemas/Subscores'}
        rank: {$ref: '#/components/schemas/Rank'}
        region_rank: {$ref: '#/components/schemas/Rank'}
    BatchResult:
      type: object
      additionalProperties: false
      required: [results, failed]
      properties:
        results:
          type: array
          items:
            oneOf:
              - {$ref: '#/components/schemas/Result'}
              - {$ref: '#/components/schemas/Failure'}
        failed: {$ref: '#/components/schemas/Count'}

    Entry:
      type: object
      additionalProperties: false
      required: [rank, player, region, score, achieved_at]
      properties:
        rank: {$ref: '#/components/schemas/Rank'}
        player: {$ref: '#/components/schemas/Player'}
        region: {$ref: '#/components/schemas/Region'}
        score: {$ref: '#/components/schemas/Number'}
        subscores: {$ref: '#/components/schemas/Subscores'}
        achieved_at: {$ref: '#/components/schemas/Time'}
        metadata: {$ref: '#/components/schemas/Metadata'}
    Page:
      type: object
      additionalProperties: false
      required: [entries, total, period, as_of, stale]
      properties:
        entries: {$ref: '#/components/schemas/Entries'}
        total: {$ref: '#/components/schemas/Count'}
        period: {$ref: '#/components/schemas/PeriodID'}
        next_cursor: {$ref: '#/components/schemas/NextCursor'}
        as_of: {$ref: '#/components/schemas/Time'}
        stale: {$ref: '#/components/schemas/Stale'}
    Standing:
      type: object
      additionalProperties: false
      required: [rank, player, region, score, achieved_at, region_rank, total, region_total, top_percent, period]
      properties:
        rank: {$ref: '#/components/schemas/Rank'}
        player: {$ref: '#/components/schemas/Player'}
        region: {$ref: '#/components/schemas/Region'}
        score: {$ref: '#/components/schemas/Number'}
        subscores: {$ref: '#/components/schemas/Subscores'}
        achieved_at: {$ref: '#/components/schemas/Time'}
        metadata: {$ref: '#/components/schemas/Metadata'}
        region_rank: {$ref: '#/components/schemas/Rank'}
        total: {$ref: '#/components/schemas/Count'}
        region_total: {$ref: '#/components/schemas/Count'}
        top_percent:
          type: number
          minimum: 0
          maximum: 100
          description: 100 × rank / total, rounded up to two places.
        period: {$ref: '#/components/schemas/PeriodID'}
    Around:
      type: object
      additionalProperties: false
      required: [entries, total, period]
      properties:
        entries: {$ref: '#/components/schemas/Entries'}
        total: {$ref: '#/components/schemas/Count'}
        period: {$ref: '#/components/schemas/PeriodID'}
    Lookup:
      type: object
      additionalProperties: false
      required: [players]
      properties:
        players: {type: array, maxItems: 2000, items: {$ref: '#/components/schemas/PlayerOrInteger'}}
    Friends:
      type: object
      additionalProperties: false
      required: [entries, missing, total, period]
      properties:
        entries: {$ref: '#/components/schemas/Entries'}
        missing: {type: array, items: {$ref: '#/components/schemas/Player'}}
        total: {$ref: '#/components/schemas/Count'}
        period: {$ref: '#/components/schemas/PeriodID'}
    ScoreRank:
      type: object
      additionalProperties: false
      description: '`before` and `after` are the entries on either side, best first, with their present ranks.'
      required: [rank, total, period]
      properties:
        rank: {$ref: '#/components/schemas/Rank'}
        total: {$ref: '#/components/schemas/Count'}
        before: {$ref: '#/components/schemas/Entries'}
        after: {$ref: '#/components/schemas/Entries'}
        period: {$ref: '#/components/schemas/PeriodID'}
    Stats:
      type: object
      additionalProperties: false
      description: An empty period has no `min` or `max`.
      required: [total, regions, percentiles, histogram, period, as_of, stale]
      properties:
        total: {$ref: '#/components/schemas/Count'}
        regions:
          type: object
          additionalProperties: {$ref: '#/components/schemas/Count'}
          description: The players of each region.
        min: {$ref: '#/components/schemas/Number'}
        max: {$ref: '#/components/schemas/Number'}
        percentiles:
          type: object
          additionalProperties: false
          description: The lowest score that so many percent of the scores do not exceed.
          properties:
            p10: {$ref: '#/components/schemas/Number'}
            p25: {$ref: '#/components/schemas/Number'}
            p50: {$ref: '#/components/schemas/Number'}
            p75: {$ref: '#/components/schemas/Number'}
            p90: {$ref: '#/components/schemas/Number'}
            p99: {$ref: '#/components/schemas/Number'}
        histogram: {type: array, items: {$ref: '#/components/schemas/Bucket'}}
        period: {$ref: '#/components/schemas/PeriodID'}
        as_of: {$ref: '#/components/schemas/Time'}
        stale: {$ref: '#/components/schemas/Stale'}
    Bucket:
      type: object
      additionalProperties: false
      description: Counts the scores between `from` and `to`, both included.
      required: [from, to, count]
      properties:
        from: {$ref: '#/components/schemas/Number'}
        to: {$ref: '#/components/schemas/Number'}
        count: {$ref: '#/components/schemas/Count'}
    ExportLine:
      type: object
      additionalProperties: false
      required: [rank, player, region, score, at]
      properties:
        rank: {$ref: '#/components/schemas/Rank'}
        player: {$ref: '#/components/schemas/Player'}
        region: {$ref: '#/components/schemas/Region'}
        score: {$ref: '#/components/schemas/Number'}
        subscores: {$ref: '#/components/schemas/Subscores'}
        at: {$ref: '#/components/schemas/Time'}
        metadata: {$ref: '#/components/schemas/Metadata'}

    Period:
      type: object
      additionalProperties: false
      description: The period `all` has no `start` or `end`, and an open manual period has no `end`.
      required: [id, calendar, state, total]
      properties:
        board: {type: string, description: Given only in a webhook.}
        id: {$ref: '#/components/schemas/PeriodID'}
        calendar: {type: string}
        start: {$ref: '#/components/schemas/Time'}
        end: {$ref: '#/components/schemas/Time'}
        state: {type: string, enum: [open, closing, settled]}
        total: {$ref: '#/components/schemas/Count'}
        expired: {type: boolean, description: True once `keep` has dropped the entries. The winners stay.}
        settled_at: {$ref: '#/components/schemas/Time'}
        winners: {type: array, items: {$ref: '#/components/schemas/Winner'}}
        webhook: {$ref: '#/components/schemas/Delivery'}
    Periods:
      type: object
      additionalProperties: false
      required: [periods]
      properties:
        periods: {type: array, items: {$ref: '#/components/schemas/Period'}}
        next_cursor: {$ref: '#/components/schemas/NextCursor'}
    Winner:
      type: object
      additionalProperties: false
      required: [rank, player, region, score, achieved_at, payout]
      properties:
        rank: {$ref: '#/components/schemas/Rank'}
        player: {type: string, description: Empty once the player has been erased.}
        region: {$ref: '#/components/schemas/Region'}
        score: {$ref: '#/components/schemas/Number'}
        subscores: {$ref: '#/components/schemas/Subscores'}
        achieved_at: {$ref: '#/components/schemas/Time'}
        metadata: {$ref: '#/components/schemas/Metadata'}
        payout: {$ref: '#/components/schemas/Count'}
        reward: {description: The reward of the winner's tier.}
        erased: {type: boolean}
    Delivery:
      type: object
      additionalProperties: false
      description: The state of a period's webhook.
      required: [id, state, attempts]
      properties:
        id: {type: string, description: 'The `webhook-id` header, which is the same on every attempt.'}
        state: {type: string, enum: [pending, delivered]}
        attempts: {$ref: '#/components/schemas/Count'}
        last_error: {type: string}
        next_attempt: {$ref: '#/components/schemas/Time'}
        delivered_at: {$ref: '#/components/schemas/Time'}
    Event:
      type: object
      additionalProperties: false
      description: What a settlement posts to the configured webhook, signed as Standard Webhooks describes.
      required: [type, timestamp, data]
      properties:
        type: {type: string, enum: [period.settled]}
        timestamp: {$ref: '#/components/schemas/Time'}
        data: {$ref: '#/components/schemas/Period'}
    Combine:
      type: object
      additionalProperties: false
      required: [sources]
      properties:
        sources: {type: array, minItems: 1, maxItems: 64, items: {$ref: '#/components/schemas/Source'}}
        aggregate: {type: string, enum: [sum, min, max], default: sum}
        mode: {type: string, enum: [union, intersect], default: union}
    Source:
      type: object
      additionalProperties: false
      description: '`period` and `ago` are as in a read, and `weight` is 1 by default.'
      required: [board]
      properties:
        board: {$ref: '#/components/schemas/BoardName'}
        period: {type: string}
        ago: {$ref: '#/components/schemas/Count'}
        weight: {$ref: '#/components/schemas/Number'}
    Combined:
      type: object
      additionalProperties: false
      required: [period, total]
      properties:
        period: {$ref: '#/components/schemas/PeriodID'}
        total: {$ref: '#/components/schemas/Count'}
    BanState:
      type: object
      additionalProperties: false
      required: [player, banned]
      properties:
        player: {$ref: '#/components/schemas/Player'}
        banned: {type: boolean}

    Bans:
      type: object
      additionalProperties: false
      required: [bans]
      properties:
        bans:
          type: array
          items:
            type: object
            additionalProperties: false
            required: [player]
            properties:
              player: {$ref: '#/components/schemas/Player'}
        next_cursor: {$ref: '#/components/schemas/NextCursor'}

    Access:
      type: object
      additionalProperties: false
      description: '`id_window` is how long the gateway remembers the `id` of a write.'
      required: [role, open, id_window]
      properties:
        role: {type: string, enum: [read, write, admin]}
        open: {type: boolean, description: True when the gateway has no keys.}
        boards: {type: array, items: {type: string}, description: Patterns of the boards that the key is limited to.}
        regions: {type: array, items: {$ref: '#/components/schemas/Region'}, description: The only regions it may write to.}
        id_window: {$ref: '#/components/schemas/Duration'}
    Health:
      type: object
      additionalProperties: false
      required: [status]
      properties:
        status: {type: string, enum: [ok, degraded], description: '`degraded` while some primaries cannot be reached.'}
    Cluster:
      type: object
      additionalProperties: false
      required: [nodes, cache, index]
      properties:
        nodes: {type: array, items: {$ref: '#/components/schemas/Node'}}
        partitions: {type: array, items: {$ref: '#/components/schemas/Partition'}}
        cache: {$ref: '#/components/schemas/HitRate'}
        index: {$ref: '#/components/schemas/HitRate'}
    Node:
      type: object
      additionalProperties: false
      required: [address, role, healthy, slots, memory_bytes, cpu_seconds]
      properties:
        address: {type: string}
        role: {type: string, enum: [primary, replica]}
        primary: {type: string, description: The address that a replica follows.}
        healthy: {type: boolean}
        slots: {$ref: '#/components/schemas/Count'}
        memory_bytes: {$ref: '#/components/schemas/Count'}
        cpu_seconds: {type: number, description: Processor time used since the server started.}
    Partition:
      type: object
      additionalProperties: false
      description: '`players` counts the default period, and is absent while the node cannot be reached.'
      required: [index, slot, node]
      properties:
        index: {$ref: '#/components/schemas/Count'}
        slot: {$ref: '#/components/schemas/Count'}
        node: {type: string}
        players: {$ref: '#/components/schemas/Count'}
    HitRate:
      type: object
      additionalProperties: false
      description: Counted since the gateway started.
      required: [hits, misses]
      properties:
        hits: {$ref: '#/components/schemas/Count'}
        misses: {$ref: '#/components/schemas/Count'}
    Report:
      type: object
      additionalProperties: false
      required: [healthy, findings]
      properties:
        healthy: {type: boolean, description: True when no finding is a problem.}
        findings: {type: array, items: {$ref: '#/components/schemas/Finding'}}
    Finding:
      type: object
      additionalProperties: false
      required: [check, level, message]
      properties:
        check: {type: string}
        level: {type: string, enum: [ok, warning, problem]}
        message: {type: string}
        advice: {type: string, description: 'What to do, unless the level is `ok`.'}
