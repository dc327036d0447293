site: s
outbox: { maxSize: 1GiB, maxPerResource: 5MB }
history: 9d
webhook: { url: "https://a/b", signingSecret: { env: S }, headers: { a: b }, tls: { ca: c } }
home: { url: "https://h:1", heartbeat: 60s, proxy: "http://p" }
console: { listen: "127.0.0.1:7470" }
destinations:
  p: { type: postgres, dsn: "host=a dbname=b", raw: false }
  m: { type: sqlserver, dsn: "Server=a\\b;Database=d;User Id=u", keyColumns: { externalId: e } }
  w: { type: webhook, url: { file: u }, batchSize: 5 }
connections:
  whole:
    source: { type: mysql, dsn: "mysql://u@[::1]:3306/d?ssl-mode=REQUIRED" }
    tables: { include: ["a.*"], name: "x_{table}" }
    defaults: { output: { indexes: [[a]] } }
    resources: { x_a: { cursor: at } }
  f:
    source: { type: file, dir: d }
    destination: p
    connectionId: "f-${site}"
    schedule: "*/5 1-3 * jan mon-fri"
    extraction: &e { schemaDrift: { mode: warn, sample: 5, ignore: ["a*"] } }
    resources:
      r:
        { path: "*.csv", files: all, key: [a, b], delimiter: ";", encoding: utf-16, nulls: [x],
          timezone: Europe/Berlin, dateOrder: dmy, maxDeletes: 5%, renamed: { a: c }, extraction: *e,
          transform: [{ filter: { field: s, in: [null] } }, { rename: { a.b: c } }, { drop: ["n[].x"] },
                      { hash: { fields: [t], key: { secret: k } } }, { set: { p: 7 } }],
          checks: [{ field: a, min: 0, max: 1.5, tolerate: 1% }, { field: b, in: [x], matches: "^[a-z]+$" }, { records: { min: 1 } }],
          output: { table: t, fields: { a: "number(5,2)", n: { type: number, scale: -0.01 }, d: { type: date, from: x.y } } } }
  h:
    source: { type: http, url: "https://a", auth: { type: basic, user: u, password: { env: P } } }
    destination: w
    resources: { r: { path: /a, paginate: { type: token, param: p, next: a.b }, cursor: c, cursorParam: s } }
  d:
    source: { type: sqlserver, dsn: "sqlserver://u@h:1?database=d" }
    destination: m
    resources: { r: { table: a."b.c", cursor: c, lookback: 5m, fullEvery: 1d, output: { fields: auto } } }
  c:
    source: { type: command, env: { A: b } }
    destination: p
    resources: { r: { command: [a, b], format: json, records: a } }
vars: { plant: "7" }
alerts:
  - &mail { type: email, smtp: "smtp://mail:587", from: a@b, to: ["ops-${plant}@b"], when: [held] }
  - { <<: *mail, remind: 1h }
