package dbseed

// plan describes conversation n from $1 people, $2 conversations and $3 turns, up to the time $4.
// Its rows' ids are UUIDv7, as the product's are: id_start, and then four hex digits that tell them apart.
const plan = `
	WITH plan AS (
		SELECT n, at, $3::int AS turns,
			lpad(to_hex((extract(epoch FROM at) * 1000)::bigint), 12, '0') || '70008' || lpad(to_hex(n), 11, '0') AS id_start,
			floor($1::int * power(n::bigint * 7919 % 10007 / 10007.0::float8, 3))::int AS person,
			n % 10 = 3 AS supervised, n % 101 = 50 AS failed
		FROM generate_series(1, $2::int) n,
			LATERAL (SELECT $4::timestamptz - interval '365 days' * (1 - n::float8 / $2::int) AS at) t
	), c AS (
		SELECT *, (id_start || '0000')::uuid AS id, ('00000000-0000-4000-8000-' || lpad(to_hex(person), 12, '0'))::uuid AS owner_id FROM plan
	)`

// Each turn takes this many seqs.
const seqsPerTurn = `100`

const insertPeople = `
	INSERT INTO users (id, email, name, role)
	SELECT ('00000000-0000-4000-8000-' || lpad(to_hex(n), 12, '0'))::uuid, 'seeded-' || n || '@example.com', 'Seeded ' || n, 'member'
	FROM generate_series(0, $1::int - 1) n`

const topic = `(ARRAY['Invoice', 'Migration', 'Travel', 'Parser', 'Contract', 'Recipe', 'Backup'])[1 + n % 7]`

const insertConversations = plan + `, heads AS (
		INSERT INTO logs (id, seq, floor, epoch) SELECT id, turns * ` + seqsPerTurn + `, turns * ` + seqsPerTurn + `, turns FROM c
	)
	INSERT INTO conversations (id, owner_id, title, supervised, needs, concerns, error_code, model, task_category,
		current_leaf_id, status_since, created_at, active_at)
	SELECT id, owner_id, ` + topic + ` || ' question number ' || n, supervised,
		CASE WHEN failed THEN 'failed' END, CASE WHEN failed THEN '{"failed": true}' ELSE '{}' END::jsonb,
		CASE WHEN failed THEN 'provider_error' END, 'seeded/model', 'coding',
		(id_start || lpad(to_hex(2 * turns), 4, '0'))::uuid, at, at, at
	FROM c`

const insertMessages = plan + `
	INSERT INTO messages (id, conversation_id, parent_id, depth, chosen, position, seq, role, parts, outcome, details, created_at)
	SELECT (id_start || lpad(to_hex(m), 4, '0'))::uuid, id, CASE WHEN m > 1 THEN (id_start || lpad(to_hex(m - 1), 4, '0'))::uuid END,
		m - 1, m * ` + seqsPerTurn + ` / 2, m * ` + seqsPerTurn + ` / 2, m * ` + seqsPerTurn + ` / 2, CASE WHEN reply THEN 'assistant' ELSE 'user' END,
		jsonb_build_array(jsonb_build_object('type', 'text', 'text', ` + topic + ` || ' note ' || n || ', part ' || m || '.' ||
			repeat(' It runs to about the length of an ordinary sentence.', CASE WHEN reply THEN 8 ELSE 1 END))),
		CASE WHEN broke THEN 'error' ELSE 'complete' END,
		CASE WHEN reply THEN '{"provider": "seeded", "model": "model", "task_category": "coding"}' ELSE '{}' END::jsonb ||
			CASE WHEN broke THEN '{"error": {"code": "provider_error", "message": "It failed.", "retryable": true}}' ELSE '{}' END::jsonb,
		at
	FROM c, generate_series(1, 2 * $3::int) m, LATERAL (SELECT m % 2 = 0 AS reply, failed AND m = 2 * turns AS broke) kind`

// Request 0 is the title's.
const insertLedger = plan + `
	INSERT INTO ledger (id, started_at, user_id, user_email, conversation_id, message_id, purpose, category, provider, model,
		attempt, status, error_code, input_tokens, output_tokens, cost, latency_ms, first_token_ms)
	SELECT (id_start || to_hex(32768 + r))::uuid, at, owner_id, 'seeded-' || person || '@example.com', id,
		CASE WHEN r > 0 THEN (id_start || lpad(to_hex(2 * r), 4, '0'))::uuid END,
		CASE WHEN r > 0 THEN 'chat' ELSE 'title' END, CASE WHEN r > 0 THEN 'coding' ELSE 'mini' END, 'seeded', 'model', 1,
		CASE WHEN output IS NULL THEN 'error' ELSE 'ok' END, CASE WHEN output IS NULL THEN 'provider_error' ELSE '' END,
		3 * output, output, output * 0.00002, 2000 + n % 3000, 300 + n % 500
	FROM c, generate_series(0, $3::int) r, LATERAL (SELECT CASE WHEN NOT (failed AND r = turns) THEN 50 + n % 400 END AS output) used`

// indexRows gives each title and message its search entry. Their text is so plain that SQL can cut it as search.Words does.
const indexRows = `
	INSERT INTO search_entries (conversation_id, id, owner_id, at, words)
	SELECT id, id, owner_id, created_at, ' ' || lower(title) || ' ' FROM conversations WHERE model = 'seeded/model'
	UNION ALL
	SELECT c.id, m.id, c.owner_id, m.created_at, ' ' || lower(replace(replace(m.parts -> 0 ->> 'text', ',', ''), '.', '')) || ' '
	FROM messages m JOIN conversations c ON c.id = m.conversation_id WHERE c.model = 'seeded/model'
	ON CONFLICT DO NOTHING`
