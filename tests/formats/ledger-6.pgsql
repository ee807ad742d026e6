CREATE TABLE public.audio (
    voicemail text NOT NULL,
    "position" integer NOT NULL,
    record bytea NOT NULL
);
CREATE TABLE public.counters (
    name text NOT NULL,
    total bigint NOT NULL
);
CREATE TABLE public.counts_by_minute (
    minute bigint NOT NULL,
    name text NOT NULL,
    total bigint NOT NULL
);
CREATE TABLE public.early_receipts (
    id bigint NOT NULL,
    key text NOT NULL,
    at double precision NOT NULL,
    receipt bytea NOT NULL
);
CREATE SEQUENCE public.early_receipts_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.early_receipts_id_seq OWNED BY public.early_receipts.id;
CREATE TABLE public.erased (
    hash text NOT NULL,
    at double precision NOT NULL
);
CREATE TABLE public.events (
    id bigint NOT NULL,
    voicemail text NOT NULL,
    at double precision NOT NULL,
    event text NOT NULL,
    detail text NOT NULL
);
CREATE SEQUENCE public.events_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.events_id_seq OWNED BY public.events.id;
CREATE TABLE public.handovers (
    id text NOT NULL,
    voicemail text NOT NULL,
    source text NOT NULL,
    recipient text NOT NULL,
    called_at double precision NOT NULL,
    digest text NOT NULL,
    loudness bytea NOT NULL
);
CREATE TABLE public.messages (
    id bigint NOT NULL,
    voicemail text,
    kind text NOT NULL,
    recipient text NOT NULL,
    state text NOT NULL,
    overtaken boolean NOT NULL,
    not_before double precision,
    expires_at double precision NOT NULL,
    late_at double precision NOT NULL,
    late_text text,
    encoding text NOT NULL,
    reference integer,
    taken_at double precision,
    caller text DEFAULT ''::text NOT NULL,
    reply bigint,
    channel text DEFAULT 'sms'::text NOT NULL,
    body text
);
CREATE SEQUENCE public.messages_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.messages_id_seq OWNED BY public.messages.id;
CREATE TABLE public.meta (
    name text NOT NULL,
    value text NOT NULL
);
CREATE TABLE public.opt_outs (
    hash text NOT NULL,
    at double precision NOT NULL
);
CREATE TABLE public.other_recipients (
    voicemail text NOT NULL,
    recipient text NOT NULL
);
CREATE TABLE public.parts (
    id bigint NOT NULL,
    message bigint NOT NULL,
    "position" integer NOT NULL,
    priority integer NOT NULL,
    text text NOT NULL,
    user_reference integer NOT NULL,
    state text NOT NULL,
    changed_at double precision NOT NULL,
    due_at double precision,
    attempts integer NOT NULL,
    doubts integer NOT NULL,
    route text,
    smsc_id text,
    receipt_key text,
    error text,
    channel text DEFAULT 'sms'::text NOT NULL
);
CREATE SEQUENCE public.parts_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.parts_id_seq OWNED BY public.parts.id;
CREATE TABLE public.process_reports (
    process text NOT NULL,
    at double precision NOT NULL,
    report bytea NOT NULL
);
CREATE TABLE public.replies (
    id bigint NOT NULL,
    at double precision NOT NULL,
    sender text NOT NULL,
    text text NOT NULL,
    keyword text NOT NULL,
    outcome text NOT NULL
);
CREATE SEQUENCE public.replies_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.replies_id_seq OWNED BY public.replies.id;
CREATE TABLE public.strikes (
    origin text NOT NULL,
    total integer NOT NULL,
    at double precision NOT NULL
);
CREATE TABLE public.texts (
    voicemail text NOT NULL,
    accepted_at double precision NOT NULL,
    text text NOT NULL,
    caller text DEFAULT ''::text NOT NULL
);
CREATE TABLE public.unclaimed (
    voicemail text NOT NULL,
    kept_at double precision NOT NULL,
    arrival bytea NOT NULL,
    extension text NOT NULL,
    audio bytea NOT NULL
);
CREATE TABLE public.voicemails (
    id text NOT NULL,
    recipient text NOT NULL,
    mailbox text NOT NULL,
    accepted_at double precision NOT NULL,
    envelope bytea NOT NULL,
    duration double precision NOT NULL,
    state text NOT NULL,
    reason text,
    due_at double precision,
    published boolean NOT NULL,
    transcribed_at double precision,
    resubmissions integer NOT NULL,
    result bytea
);
ALTER TABLE ONLY public.early_receipts ALTER COLUMN id SET DEFAULT nextval('public.early_receipts_id_seq'::regclass);
ALTER TABLE ONLY public.events ALTER COLUMN id SET DEFAULT nextval('public.events_id_seq'::regclass);
ALTER TABLE ONLY public.messages ALTER COLUMN id SET DEFAULT nextval('public.messages_id_seq'::regclass);
ALTER TABLE ONLY public.parts ALTER COLUMN id SET DEFAULT nextval('public.parts_id_seq'::regclass);
ALTER TABLE ONLY public.replies ALTER COLUMN id SET DEFAULT nextval('public.replies_id_seq'::regclass);
INSERT INTO public.audio VALUES ('sample-1', 0, '\x8ba474797065a5617564696fa9766f6963656d61696cde000ba26964a873616d706c652d31a9726563697069656e74ac2b3132303235353530313030b06f746865725f726563697069656e747392ac2b3132303235353530313031af616e61406578616d706c652e636f6dab61636365707465645f6174cb41daceffc1f8a392a963616c6c65645f6174cb41daceffc1f8a392a56c6162656ca56c756e6368a76d61696c626f78a431303031ad63616c6c65725f6e756d626572ac2b3134313535353530313639ab63616c6c65725f6e616d65a548656c656ea6757267656e74c3a770726f66696c6583a6726567696f6ea24742a96d61785f706172747302ab71756965745f686f757273ab32323a30302d30373a3030a776657273696f6e01a774696d696e677380a5696e64657800a464617461c410ffffffffffffffffffffffffffffffffa46c617374c3a8656e636f64696e67a466696c65a472617465cd1f40a9657874656e73696f6ea4756c6177a96375745f73686f7274c2');
INSERT INTO public.audio VALUES ('sample-2', 0, '\x8ba474797065a5617564696fa9766f6963656d61696cde000aa26964a873616d706c652d32a9726563697069656e74ac2b3132303235353530313030ab61636365707465645f6174cb41daceffc1f8a392a963616c6c65645f6174cb41daceffc1f8a392a56c6162656ca56c756e6368a76d61696c626f78a431303031ad63616c6c65725f6e756d626572ac2b3134313535353530313639ab63616c6c65725f6e616d65a548656c656ea6757267656e74c3a770726f66696c6583a6726567696f6ea24742a96d61785f706172747302ab71756965745f686f757273ab32323a30302d30373a3030a776657273696f6e01a774696d696e677380a5696e64657800a464617461c410ffffffffffffffffffffffffffffffffa46c617374c3a8656e636f64696e67a466696c65a472617465cd1f40a9657874656e73696f6ea4756c6177a96375745f73686f7274c2');
INSERT INTO public.audio VALUES ('sample-3', 0, '\x8ba474797065a5617564696fa9766f6963656d61696cde000aa26964a873616d706c652d33a9726563697069656e74ac2b3132303235353530313030ab61636365707465645f6174cb41daceffc1f8a392a963616c6c65645f6174cb41daceffc1f8a392a56c6162656ca56c756e6368a76d61696c626f78a431303031ad63616c6c65725f6e756d626572ac2b3134313535353530313639ab63616c6c65725f6e616d65a548656c656ea6757267656e74c3a770726f66696c6583a6726567696f6ea24742a96d61785f706172747302ab71756965745f686f757273ab32323a30302d30373a3030a776657273696f6e01a774696d696e677380a5696e64657800a464617461c410ffffffffffffffffffffffffffffffffa46c617374c3a8656e636f64696e67a466696c65a472617465cd1f40a9657874656e73696f6ea4756c6177a96375745f73686f7274c2');
INSERT INTO public.counters VALUES ('accepted', 3);
INSERT INTO public.counters VALUES ('dead_letter', 1);
INSERT INTO public.counters VALUES ('transcribed', 1);
INSERT INTO public.counters VALUES ('email_queued', 1);
INSERT INTO public.counters VALUES ('queued', 3);
INSERT INTO public.counters VALUES ('webhook_queued', 2);
INSERT INTO public.counters VALUES ('withheld', 1);
INSERT INTO public.counters VALUES ('withheld_unknown_mailbox', 1);
INSERT INTO public.counters VALUES ('opt_out', 1);
INSERT INTO public.counters VALUES ('reply', 1);
INSERT INTO public.counts_by_minute VALUES (29984900, 'dead_letter', 1);
INSERT INTO public.counts_by_minute VALUES (29984900, 'withheld_unknown_mailbox', 1);
INSERT INTO public.erased VALUES ('6c9785c54698ec629451174581b9f241950280048cb53e076dbac1438ed6a6a1', 1799094023.9739707);
INSERT INTO public.events VALUES (1, 'sample-1', 1799094023.8983614, 'accepted', 'short lane');
INSERT INTO public.events VALUES (2, 'sample-2', 1799094023.9093742, 'accepted', 'short lane');
INSERT INTO public.events VALUES (3, 'sample-3', 1799094023.9168248, 'accepted', 'short lane');
INSERT INTO public.events VALUES (4, 'sample-1', 1799094023.9264383, 'transcribed', 'ok');
INSERT INTO public.events VALUES (5, 'sample-2', 1799094023.9264383, 'dead_letter', 'decoding: a sample');
INSERT INTO public.events VALUES (6, 'sample-2', 1799094023.9399672, 'queued', 'notice');
INSERT INTO public.events VALUES (7, 'sample-1', 1799094023.9399672, 'queued', 'text');
INSERT INTO public.events VALUES (8, 'sample-1', 1799094023.9399672, 'queued', 'text');
INSERT INTO public.events VALUES (9, 'sample-1', 1799094023.9399672, 'email_queued', 'text');
INSERT INTO public.events VALUES (10, 'sample-2', 1799094023.9475076, 'webhook_queued', 'notice');
INSERT INTO public.events VALUES (11, 'sample-1', 1799094023.9475076, 'webhook_queued', 'text');
INSERT INTO public.events VALUES (12, '565d610feb274757403d7a0f470708fc', 1799094023.9578314, 'withheld', 'unknown_mailbox');
INSERT INTO public.handovers VALUES ('sample-1', 'sample-1', 'spool', '+12025550100', 1799094023.8849835, '', '\x0001020304050607');
INSERT INTO public.handovers VALUES ('sample-2', 'sample-2', 'spool', '+12025550100', 1799094023.8849835, '', '\x0001020304050607');
INSERT INTO public.handovers VALUES ('sample-3', 'sample-3', 'spool', '+12025550100', 1799094023.8849835, '', '\x0001020304050607');
INSERT INTO public.messages VALUES (1, 'sample-2', 'notice', '+12025550100', 'queued', false, 1799094023.9316566, 1799266823.9316566, 1799094923.8849835, '! (Jan 4 20:20 UTC) Voicemail from Helen +1-415-555-0169, 0:07', 'gsm7', NULL, NULL, '+14155550169', NULL, 'sms', NULL);
INSERT INTO public.messages VALUES (2, 'sample-1', 'text', '+12025550100', 'queued', false, 1799094023.9316566, 1799266823.9316566, 1799094923.8849835, '! (Jan 4 05:13 UTC) Hi, it''s Helen. From +1-415-555-0169', 'gsm7', NULL, NULL, '+14155550169', NULL, 'sms', NULL);
INSERT INTO public.messages VALUES (3, 'sample-1', 'text', '+12025550101', 'queued', false, 1799094023.9316566, 1799266823.9316566, 1799094923.8849835, '! (Jan 4 05:13 UTC) Hi, it''s Helen. From +1-415-555-0169', 'gsm7', NULL, NULL, '+14155550169', NULL, 'sms', NULL);
INSERT INTO public.messages VALUES (4, 'sample-1', 'text', 'ana@example.com', 'queued', false, 1799094023.9316566, 1799266823.9316566, 0, NULL, 'gsm7', NULL, NULL, '+14155550169', NULL, 'email', 'Hi, it''s Helen.
Caller: Helen +1-415-555-0169
Mailbox: 1001
Time: Mon 04 Jan 2027, 20:20 UTC
Length: 0:01
Written down by a machine, which can be wrong. (?) follows words that it doubts.');
INSERT INTO public.messages VALUES (5, 'sample-2', 'notice', 'msg_53e230dd0c2641fbdd5d737da25543ec', 'queued', false, 1799094023.9426072, 1799266823.9426072, 0, NULL, 'gsm7', NULL, NULL, '', NULL, 'webhook', '{"type":"voicemail.failed","timestamp":"2027-01-04T20:20:23.942607Z","data":{"id":"lunch","status":"failed","error":"a sample","duration":7.4,"cut_short":false,"transcript":"","words":[],"caller_name":null,"phones":[],"summary":"","priority":"high","category":null,"spam":false,"priorities":{},"categories":{},"spam_probability":null,"sms":{"text":"! Voicemail from Helen +1-415-555-0169, 0:07","encoding":"gsm7","pdus":["0001000B912120550501F000002C2190F59D1E97DBE1341B6496BFDB2064995D768356B1162D566BD56AB5162C66CBB140301DEC06"]},"delivery":"queued","voicemail_id":"sample-2","mailbox":"1001","recipients":["+12025550100"],"caller_number":"+14155550169","called_at":"2027-01-04T20:20:23.884984Z"}}');
INSERT INTO public.messages VALUES (6, 'sample-1', 'text', 'msg_5e235ce5f3dd6a90d0072c9ce091a981', 'queued', false, 1799094023.9426072, 1799266823.9426072, 0, NULL, 'gsm7', NULL, NULL, '', NULL, 'webhook', '{"type":"voicemail.transcribed","timestamp":"2027-01-04T20:20:23.942607Z","data":{"id":"lunch","status":"ok","duration":1.38,"cut_short":false,"transcript":"Hi, it''s Helen.","words":[{"text":"Hi,","start":0.2,"end":0.3,"confidence":0.9698,"doubtful":false},{"text":"it''s","start":0.58,"end":0.87,"confidence":0.9695,"doubtful":false},{"text":"Helen.","start":0.87,"end":1.16,"confidence":0.9631,"doubtful":false}],"caller_name":"Helen","phones":[],"summary":"Hi, it''s Helen.","priority":"high","category":"friends","spam":false,"priorities":{"low":0.4187,"medium":0.4176,"high":0.1637},"categories":{"friends":0.8852,"business":0.0652,"technical":0.018,"family":0.014,"private":0.0089,"office":0.0087},"spam_probability":0.0006,"sms":{"text":"! Hi, it''s Helen. From +1-415-555-0169","encoding":"gsm7","pdus":["0001000B912120550501F0000026211032CD02A5E9A73908596697DD2E9051FE6E8356B1162D566BD56AB5162C66CB01"]},"delivery":"queued","voicemail_id":"sample-1","mailbox":"1001","recipients":["+12025550100","+12025550101","ana@example.com"],"caller_number":"+14155550169","called_at":"2027-01-04T20:20:23.884984Z"}}');
INSERT INTO public.messages VALUES (7, NULL, 'answer', '+12025550102', 'queued', false, 1799094023.965049, 1799266823.965049, 0, NULL, 'gsm7', 244, NULL, '', 1, 'sms', NULL);
INSERT INTO public.meta VALUES ('version', '6');
INSERT INTO public.meta VALUES ('id', '616ff8284fb2ef0f');
INSERT INTO public.meta VALUES ('secret', 'b1a4096fc0a0e503193b7b3626cdff4ab39da455c168737d948e16eadcd33756');
INSERT INTO public.meta VALUES ('recording pbx /var/lib/gistline/monday.rec', '/var/lib/gistline/monday.rec');
INSERT INTO public.opt_outs VALUES ('6cf49f27a6d89f4070a3612c1b9c17595e88f72bf0b9f64fa9bba9efbac06a12', 1799094023.9622781);
INSERT INTO public.other_recipients VALUES ('sample-1', '+12025550101');
INSERT INTO public.other_recipients VALUES ('sample-1', 'ana@example.com');
INSERT INTO public.parts VALUES (1, 1, 1, 0, '! Voicemail from Helen +1-415-555-0169, 0:07', 44423, 'ready', 1799094023.9316566, 1799266823.9316566, 0, 0, NULL, NULL, NULL, NULL, 'sms');
INSERT INTO public.parts VALUES (2, 2, 1, 0, '! Hi, it''s Helen. From +1-415-555-0169', 3004, 'ready', 1799094023.9316566, 1799266823.9316566, 0, 0, NULL, NULL, NULL, NULL, 'sms');
INSERT INTO public.parts VALUES (3, 3, 1, 0, '! Hi, it''s Helen. From +1-415-555-0169', 3011, 'ready', 1799094023.9316566, 1799266823.9316566, 0, 0, NULL, NULL, NULL, NULL, 'sms');
INSERT INTO public.parts VALUES (4, 4, 1, 0, '! Hi, it''s Helen. From +1-415-555-0169', 7863, 'ready', 1799094023.9316566, 1799266823.9316566, 0, 0, NULL, NULL, NULL, NULL, 'email');
INSERT INTO public.parts VALUES (5, 5, 1, 0, 'voicemail.failed', 63614, 'ready', 1799094023.9426072, 1799266823.9426072, 0, 0, NULL, NULL, NULL, NULL, 'webhook');
INSERT INTO public.parts VALUES (6, 6, 1, 0, 'voicemail.transcribed', 61919, 'ready', 1799094023.9426072, 1799266823.9426072, 0, 0, NULL, NULL, NULL, NULL, 'webhook');
INSERT INTO public.parts VALUES (7, 7, 1, 1, 'You will get no more voicemail texts. Reply START to get them again.', 64329, 'ready', 1799094023.965049, 1799266823.965049, 0, 0, NULL, NULL, NULL, NULL, 'sms');
INSERT INTO public.process_reports VALUES ('sample', 1799094023.970736, '\x7b22726f75746573223a7b22736d7363223a6e756c6c7d2c2273656e64735f736d73223a747275652c22736f7572636573223a7b7d2c22756e7772697461626c65223a6e756c6c2c226c6f6164223a7b7d7d');
INSERT INTO public.replies VALUES (1, 1799094023.9642034, '+12025550102', 'Stop', 'stop', 'answered');
INSERT INTO public.texts VALUES ('sample-3', 1799094023.8849835, 'sample-3 lunch 1001 helen urgent 12025550100 14155550169', '14155550169');
INSERT INTO public.texts VALUES ('sample-2', 1799094023.8849835, 'sample-2 lunch 1001 helen urgent 12025550100 14155550169 high priority    ! voicemail from helen +1-415-555-0169, 0:07', '14155550169');
INSERT INTO public.texts VALUES ('sample-1', 1799094023.8849835, 'sample-1 lunch 1001 helen urgent 12025550100 12025550101 ana@example.com 14155550169 high priority friends  hi, it''s helen. ! from +1-415-555-0169', '14155550169');
INSERT INTO public.texts VALUES ('565d610feb274757403d7a0f470708fc', 1799094023.9499345, '565d610feb274757403d7a0f470708fc  1009   000 ', '');
INSERT INTO public.unclaimed VALUES ('565d610feb274757403d7a0f470708fc', 1799094023.9567137, '\x8da6736f75726365a46d61696ca36b6579a873616d706c652d34aa666f726d65725f6b6579a0a56c6162656ca0a6646967657374a0a76d61696c626f78a431303039a961646472657373657391b031303039406578616d706c652e636f6da663616c6c6572aa34313535353530313639ab63616c6c65725f6e616d65a0b063616c6c65725f69735f73656e646572c2a963616c6c65645f6174cb41daceffc1f8a392a6757267656e74c2a9666f72776172646564c2', 'ulaw', '\xffffffffffffffffffffffffffffffff');
INSERT INTO public.voicemails VALUES ('sample-3', '+12025550100', '1001', 1799094023.8849835, '\xde000aa26964a873616d706c652d33a9726563697069656e74ac2b3132303235353530313030ab61636365707465645f6174cb41daceffc1f8a392a963616c6c65645f6174cb41daceffc1f8a392a56c6162656ca56c756e6368a76d61696c626f78a431303031ad63616c6c65725f6e756d626572ac2b3134313535353530313639ab63616c6c65725f6e616d65a548656c656ea6757267656e74c3a770726f66696c6583a6726567696f6ea24742a96d61785f706172747302ab71756965745f686f757273ab32323a30302d30373a3030', 7.4, 'accepted', NULL, 1799094053.9158528, false, NULL, 0, NULL);
INSERT INTO public.voicemails VALUES ('sample-1', '+12025550100', '1001', 1799094023.8849835, '\xde000ba26964a873616d706c652d31a9726563697069656e74ac2b3132303235353530313030b06f746865725f726563697069656e747392ac2b3132303235353530313031af616e61406578616d706c652e636f6dab61636365707465645f6174cb41daceffc1f8a392a963616c6c65645f6174cb41daceffc1f8a392a56c6162656ca56c756e6368a76d61696c626f78a431303031ad63616c6c65725f6e756d626572ac2b3134313535353530313639ab63616c6c65725f6e616d65a548656c656ea6757267656e74c3a770726f66696c6583a6726567696f6ea24742a96d61785f706172747302ab71756965745f686f757273ab32323a30302d30373a3030', 1.375, 'queued', NULL, NULL, false, 1799094023.920344, 0, '\x8ba474797065a470647573a9766f6963656d61696cde000ba26964a873616d706c652d31a9726563697069656e74ac2b3132303235353530313030b06f746865725f726563697069656e747392ac2b3132303235353530313031af616e61406578616d706c652e636f6dab61636365707465645f6174cb41daceffc1f8a392a963616c6c65645f6174cb41daceffc1f8a392a56c6162656ca56c756e6368a76d61696c626f78a431303031ad63616c6c65725f6e756d626572ac2b3134313535353530313639ab63616c6c65725f6e616d65a548656c656ea6757267656e74c3a770726f66696c6583a6726567696f6ea24742a96d61785f706172747302ab71756965745f686f757273ab32323a30302d30373a3030a776657273696f6e01a774696d696e677380a673706565636885a6737461747573a26f6ba86475726174696f6ecb3ff6000000000000a5776f7264739395a348692ccb3fc999999999999acb3fd3333333333333cb3fef089a02752546c295a469742773cb3fe28f5c28f5c28fcb3febd70a3d70a3d7cb3fef0624dd2f1aa0c295a648656c656e2ecb3febd70a3d70a3d7cb3ff28f5c28f5c28fcb3feed1b71758e219c2a96375745f73686f7274c2a56572726f72c0a46769737487a663616c6c657294a548656c656e0203c2ab616666696c696174696f6ec0a670686f6e657390aa77616e74735f63616c6cc3a57465726d73939ba24869a12c0001c002000ac0c2c29ba469742773a001020f010ac0c0c2c29ba548656c656ea12e0203c000cd038400c0c2c2a772657669736564c2a66d6574686f64a770687261736573a66c6162656c7386a87072696f72697479a468696768a863617465676f7279a7667269656e6473a47370616dc2aa7072696f72697469657383a36c6f77cb3fdacbfb15b573eba66d656469756dcb3fdab9f559b3d07da468696768cb3fc4f41f212d7732aa63617465676f7269657386a7667269656e6473cb3fec538ef34d6a16a8627573696e657373cb3fb0b0f27bb2fec5a9746563686e6963616ccb3f926e978d4fdf3ba666616d696c79cb3f8cac083126e979a770726976617465cb3f823a29c779a6b5a66f6666696365cb3f81d14e3bcd35a8b07370616d5f70726f626162696c697479cb3f43a92a30553261a773756d6d617279af48692c20697427732048656c656e2ea46b65707493000102a3736d7383a474657874d926212048692c20697427732048656c656e2e2046726f6d202b312d3431352d3535352d30313639a8656e636f64696e67a467736d37a47064757391d960303030313030304239313231323035353035303146303030303032363231313033324344303241354539413733393038353936363937444432453930353146453645383335364231313632443536364244353641423531363243363643423031a86c6174655f736d7383a474657874d9382120284a616e20342030353a313320555443292048692c20697427732048656c656e2e2046726f6d202b312d3431352d3535352d30313639a8656e636f64696e67a467736d37a47064757391d97e303030313030304239313231323035353035303146303030303033383231313034413139373638333638323035383444313739423831414144343631304138343443423334303639464136393045343239364439363542373042363439344246444241303535414334353842443535414235354141443035384244393732');
INSERT INTO public.voicemails VALUES ('sample-2', '+12025550100', '1001', 1799094023.8849835, '\xde000aa26964a873616d706c652d32a9726563697069656e74ac2b3132303235353530313030ab61636365707465645f6174cb41daceffc1f8a392a963616c6c65645f6174cb41daceffc1f8a392a56c6162656ca56c756e6368a76d61696c626f78a431303031ad63616c6c65725f6e756d626572ac2b3134313535353530313639ab63616c6c65725f6e616d65a548656c656ea6757267656e74c3a770726f66696c6583a6726567696f6ea24742a96d61785f706172747302ab71756965745f686f757273ab32323a30302d30373a3030', 7.4, 'queued', NULL, 1799094053.9086204, false, NULL, 0, '\x8ba474797065a470647573a9766f6963656d61696cde000aa26964a873616d706c652d32a9726563697069656e74ac2b3132303235353530313030ab61636365707465645f6174cb41daceffc1f8a392a963616c6c65645f6174cb41daceffc1f8a392a56c6162656ca56c756e6368a76d61696c626f78a431303031ad63616c6c65725f6e756d626572ac2b3134313535353530313639ab63616c6c65725f6e616d65a548656c656ea6757267656e74c3a770726f66696c6583a6726567696f6ea24742a96d61785f706172747302ab71756965745f686f757273ab32323a30302d30373a3030a776657273696f6e01a774696d696e677380a673706565636885a6737461747573a66661696c6564a86475726174696f6ecb401d99999999999aa5776f72647390a96375745f73686f7274c2a56572726f72a8612073616d706c65a46769737487a663616c6c6572c0ab616666696c696174696f6ec0a670686f6e657390aa77616e74735f63616c6cc3a57465726d7390a772657669736564c2a66d6574686f64a770687261736573a66c6162656c7386a87072696f72697479a468696768a863617465676f7279c0a47370616dc2aa7072696f72697469657380aa63617465676f7269657380b07370616d5f70726f626162696c697479c0a773756d6d617279a0a46b65707490a3736d7383a474657874d92c2120566f6963656d61696c2066726f6d2048656c656e202b312d3431352d3535352d303136392c20303a3037a8656e636f64696e67a467736d37a47064757391d96a30303031303030423931323132303535303530314630303030303243323139304635394431453937444245313334314236343936424644423230363439393544373638333536423131363244353636424435364142353136324336364342423134303330314445433036a86c6174655f736d7383a474657874d93e2120284a616e20342032303a3230205554432920566f6963656d61696c2066726f6d2048656c656e202b312d3431352d3535352d303136392c20303a3037a8656e636f64696e67a467736d37a47064757391d98a303030313030304239313231323035353035303146303030303033453231313034413139373638333638323031393443323738333831414144343631304136343744413743374535373633384344303639394535454633363038353936363937444441303535414334353842443535414235354141443035384244393732324331303443303742423031');
INSERT INTO public.voicemails VALUES ('565d610feb274757403d7a0f470708fc', '000', '1009', 1799094023.9499345, '\xde0006a26964d9203536356436313066656232373437353734303364376130663437303730386663a9726563697069656e74a3303030ab61636365707465645f6174cb41daceffc1fccbbaa963616c6c65645f6174cb41daceffc1f8a392a76d61696c626f78a431303039a770726f66696c6580', 0, 'withheld', 'unknown_mailbox', NULL, false, NULL, 0, NULL);
SELECT pg_catalog.setval('public.early_receipts_id_seq', 1, false);
SELECT pg_catalog.setval('public.events_id_seq', 12, true);
SELECT pg_catalog.setval('public.messages_id_seq', 7, true);
SELECT pg_catalog.setval('public.parts_id_seq', 7, true);
SELECT pg_catalog.setval('public.replies_id_seq', 1, true);
ALTER TABLE ONLY public.audio
    ADD CONSTRAINT audio_pkey PRIMARY KEY (voicemail, "position");
ALTER TABLE ONLY public.counters
    ADD CONSTRAINT counters_pkey PRIMARY KEY (name);
ALTER TABLE ONLY public.counts_by_minute
    ADD CONSTRAINT counts_by_minute_pkey PRIMARY KEY (minute, name);
ALTER TABLE ONLY public.early_receipts
    ADD CONSTRAINT early_receipts_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.erased
    ADD CONSTRAINT erased_pkey PRIMARY KEY (hash);
ALTER TABLE ONLY public.events
    ADD CONSTRAINT events_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.handovers
    ADD CONSTRAINT handovers_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.messages
    ADD CONSTRAINT messages_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.meta
    ADD CONSTRAINT meta_pkey PRIMARY KEY (name);
ALTER TABLE ONLY public.opt_outs
    ADD CONSTRAINT opt_outs_pkey PRIMARY KEY (hash);
ALTER TABLE ONLY public.other_recipients
    ADD CONSTRAINT other_recipients_pkey PRIMARY KEY (voicemail, recipient);
ALTER TABLE ONLY public.parts
    ADD CONSTRAINT parts_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.process_reports
    ADD CONSTRAINT process_reports_pkey PRIMARY KEY (process);
ALTER TABLE ONLY public.replies
    ADD CONSTRAINT replies_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.strikes
    ADD CONSTRAINT strikes_pkey PRIMARY KEY (origin);
ALTER TABLE ONLY public.texts
    ADD CONSTRAINT texts_pkey PRIMARY KEY (voicemail);
ALTER TABLE ONLY public.unclaimed
    ADD CONSTRAINT unclaimed_pkey PRIMARY KEY (voicemail);
ALTER TABLE ONLY public.voicemails
    ADD CONSTRAINT voicemails_pkey PRIMARY KEY (id);
CREATE INDEX dead_letters ON public.events USING btree (id) WHERE (event = 'dead_letter'::text);
CREATE INDEX handovers_by_recipient ON public.handovers USING btree (recipient, called_at, source);
CREATE INDEX ix_early_receipts_at ON public.early_receipts USING btree (at);
CREATE INDEX ix_early_receipts_key ON public.early_receipts USING btree (key);
CREATE INDEX ix_erased_at ON public.erased USING btree (at);
CREATE INDEX ix_events_voicemail ON public.events USING btree (voicemail);
CREATE INDEX ix_handovers_voicemail ON public.handovers USING btree (voicemail);
CREATE INDEX ix_messages_reply ON public.messages USING btree (reply);
CREATE INDEX ix_messages_taken_at ON public.messages USING btree (taken_at);
CREATE INDEX ix_messages_voicemail ON public.messages USING btree (voicemail);
CREATE INDEX ix_other_recipients_recipient ON public.other_recipients USING btree (recipient);
CREATE INDEX ix_parts_due_at ON public.parts USING btree (due_at);
CREATE INDEX ix_parts_message ON public.parts USING btree (message);
CREATE INDEX ix_parts_receipt_key ON public.parts USING btree (receipt_key);
CREATE INDEX ix_replies_at ON public.replies USING btree (at);
CREATE INDEX ix_texts_accepted_at ON public.texts USING btree (accepted_at);
CREATE INDEX ix_unclaimed_kept_at ON public.unclaimed USING btree (kept_at);
CREATE INDEX ix_voicemails_accepted_at ON public.voicemails USING btree (accepted_at);
CREATE INDEX ix_voicemails_due_at ON public.voicemails USING btree (due_at);
CREATE INDEX ix_voicemails_transcribed_at ON public.voicemails USING btree (transcribed_at);
CREATE INDEX messages_by_hour ON public.messages USING btree (recipient, not_before);
CREATE UNIQUE INDEX messages_once ON public.messages USING btree (voicemail, kind, recipient);
CREATE INDEX messages_references ON public.messages USING btree (recipient, id) WHERE (reference IS NOT NULL);
CREATE INDEX parts_queue ON public.parts USING btree (state, channel, priority, message);
CREATE INDEX replies_by_sender ON public.replies USING btree (sender, at);
CREATE INDEX texts_by_caller ON public.texts USING btree (caller, accepted_at);
CREATE INDEX voicemails_by_mailbox ON public.voicemails USING btree (mailbox, accepted_at);
CREATE INDEX voicemails_by_recipient ON public.voicemails USING btree (recipient, accepted_at);
CREATE INDEX voicemails_by_state ON public.voicemails USING btree (state, accepted_at);
ALTER TABLE ONLY public.audio
    ADD CONSTRAINT audio_voicemail_fkey FOREIGN KEY (voicemail) REFERENCES public.voicemails(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.events
    ADD CONSTRAINT events_voicemail_fkey FOREIGN KEY (voicemail) REFERENCES public.voicemails(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.handovers
    ADD CONSTRAINT handovers_voicemail_fkey FOREIGN KEY (voicemail) REFERENCES public.voicemails(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.messages
    ADD CONSTRAINT messages_reply_fkey FOREIGN KEY (reply) REFERENCES public.replies(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.messages
    ADD CONSTRAINT messages_voicemail_fkey FOREIGN KEY (voicemail) REFERENCES public.voicemails(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.other_recipients
    ADD CONSTRAINT other_recipients_voicemail_fkey FOREIGN KEY (voicemail) REFERENCES public.voicemails(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.parts
    ADD CONSTRAINT parts_message_fkey FOREIGN KEY (message) REFERENCES public.messages(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.texts
    ADD CONSTRAINT texts_voicemail_fkey FOREIGN KEY (voicemail) REFERENCES public.voicemails(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.unclaimed
    ADD CONSTRAINT unclaimed_voicemail_fkey FOREIGN KEY (voicemail) REFERENCES public.voicemails(id) ON DELETE CASCADE;
