# Written by `sutler compose`. Put changes of your own in docker-compose.override.yml.
services:
  files:
    image: sutler:ddd0ea20ea07
    pull_policy: never
    init: true
    restart: unless-stopped
    cap_drop: [ALL]
    security_opt: ['no-new-privileges:true']
    environment: {TZ: '${TZ:-UTC}'}
    build:
      context: .
      dockerfile: server/Dockerfile
      args: {USER_ID: '1000', MEMBERS: medical-team shelter-team air-wing navy warehouse port-depot sela amara tomas mei jonah ines}
    entrypoint: [python, -P, -m, sutler.agents.deployment.delivery]
    command: [/original, /deliveries, '{}']
    user: '0'
    cap_add: [DAC_OVERRIDE]
    network_mode: none
    tmpfs: [/tmp]
    healthcheck:
      test: [CMD-SHELL, test -e /tmp/delivered]
      interval: '3s'
      timeout: '20s'
      start_period: '60s'
    volumes:
    - {type: bind, source: ./examples/starter, target: /original, read_only: true}
    - coalition:/deliveries/_public
    - files-medical-team:/deliveries/medical-team
    - files-shelter-team:/deliveries/shelter-team
    - files-air-wing:/deliveries/air-wing
    - files-navy:/deliveries/navy
    - files-warehouse:/deliveries/warehouse
    - files-port-depot:/deliveries/port-depot
    - files-sela:/deliveries/sela
    - files-amara:/deliveries/amara
    - files-tomas:/deliveries/tomas
    - files-mei:/deliveries/mei
    - files-jonah:/deliveries/jonah
    - files-ines:/deliveries/ines
  server:
    image: sutler:ddd0ea20ea07
    pull_policy: never
    init: true
    restart: unless-stopped
    cap_drop: [ALL]
    security_opt: ['no-new-privileges:true']
    environment: {TZ: '${TZ:-UTC}'}
    command: [server, ., --listen, '0.0.0.0', --port, '${SUTLER_XMPP_PORT:-15222}']
    ports: ['${SUTLER_LISTEN:-127.0.0.1}:${SUTLER_XMPP_PORT:-15222}:${SUTLER_XMPP_PORT:-15222}']
    healthcheck:
      test:
      - CMD-SHELL
      - openssl s_client -brief -connect 127.0.0.1:${SUTLER_XMPP_PORT:-15222} -starttls xmpp -xmpphost "$$(cat state/server/domain)" -CAfile state/public/ca.pem -verify_return_error </dev/null
      interval: '3s'
      timeout: '20s'
      start_period: '60s'
    depends_on:
      files: {condition: service_healthy}
    volumes:
    - coalition:/coalition:ro
    - server:/coalition/state
    - public:/coalition/state/public
    - secret-medical-team:/coalition/state/secrets/medical-team
    - secret-shelter-team:/coalition/state/secrets/shelter-team
    - secret-air-wing:/coalition/state/secrets/air-wing
    - secret-navy:/coalition/state/secrets/navy
    - secret-warehouse:/coalition/state/secrets/warehouse
    - secret-port-depot:/coalition/state/secrets/port-depot
    - secret-sela:/coalition/state/secrets/sela
    - secret-amara:/coalition/state/secrets/amara
    - secret-tomas:/coalition/state/secrets/tomas
    - secret-mei:/coalition/state/secrets/mei
    - secret-jonah:/coalition/state/secrets/jonah
    - secret-ines:/coalition/state/secrets/ines
  medical-team:
    image: sutler:ddd0ea20ea07
    pull_policy: never
    init: true
    restart: unless-stopped
    cap_drop: [ALL]
    security_opt: ['no-new-privileges:true']
    environment: {TZ: '${TZ:-UTC}', SUTLER_HOST: server}
    command: [run, ., medical-team, --wait, '600']
    depends_on:
      files: {condition: service_healthy}
      server: {condition: service_healthy}
    volumes:
    - files-medical-team:/coalition:ro
    - state-medical-team:/coalition/state
    - public:/coalition/state/public:ro
    - secret-medical-team:/coalition/state/secrets/medical-team:ro
    - journal-medical-team:/coalition/state/journals/medical-team
  shelter-team:
    image: sutler:ddd0ea20ea07
    pull_policy: never
    init: true
    restart: unless-stopped
    cap_drop: [ALL]
    security_opt: ['no-new-privileges:true']
    environment: {TZ: '${TZ:-UTC}', SUTLER_HOST: server}
    command: [run, ., shelter-team, --wait, '600']
    depends_on:
      files: {condition: service_healthy}
      server: {condition: service_healthy}
    volumes:
    - files-shelter-team:/coalition:ro
    - state-shelter-team:/coalition/state
    - public:/coalition/state/public:ro
    - secret-shelter-team:/coalition/state/secrets/shelter-team:ro
    - journal-shelter-team:/coalition/state/journals/shelter-team
  air-wing:
    image: sutler:ddd0ea20ea07
    pull_policy: never
    init: true
    restart: unless-stopped
    cap_drop: [ALL]
    security_opt: ['no-new-privileges:true']
    environment: {TZ: '${TZ:-UTC}', SUTLER_HOST: server}
    command: [run, ., air-wing, --wait, '600']
    depends_on:
      files: {condition: service_healthy}
      server: {condition: service_healthy}
    volumes:
    - files-air-wing:/coalition:ro
    - state-air-wing:/coalition/state
    - public:/coalition/state/public:ro
    - secret-air-wing:/coalition/state/secrets/air-wing:ro
    - journal-air-wing:/coalition/state/journals/air-wing
  navy:
    image: sutler:ddd0ea20ea07
    pull_policy: never
    init: true
    restart: unless-stopped
    cap_drop: [ALL]
    security_opt: ['no-new-privileges:true']
    environment: {TZ: '${TZ:-UTC}', SUTLER_HOST: server}
    command: [run, ., navy, --wait, '600']
    depends_on:
      files: {condition: service_healthy}
      server: {condition: service_healthy}
    volumes:
    - files-navy:/coalition:ro
    - state-navy:/coalition/state
    - public:/coalition/state/public:ro
    - secret-navy:/coalition/state/secrets/navy:ro
    - journal-navy:/coalition/state/journals/navy
  warehouse:
    image: sutler:ddd0ea20ea07
    pull_policy: never
    init: true
    restart: unless-stopped
    cap_drop: [ALL]
    security_opt: ['no-new-privileges:true']
    environment: {TZ: '${TZ:-UTC}', SUTLER_HOST: server}
    command: [run, ., warehouse, --wait, '600']
    depends_on:
      files: {condition: service_healthy}
      server: {condition: service_healthy}
    volumes:
    - files-warehouse:/coalition:ro
    - state-warehouse:/coalition/state
    - public:/coalition/state/public:ro
    - secret-warehouse:/coalition/state/secrets/warehouse:ro
    - journal-warehouse:/coalition/state/journals/warehouse
  port-depot:
    image: sutler:ddd0ea20ea07
    pull_policy: never
    init: true
    restart: unless-stopped
    cap_drop: [ALL]
    security_opt: ['no-new-privileges:true']
    environment: {TZ: '${TZ:-UTC}', SUTLER_HOST: server}
    command: [run, ., port-depot, --wait, '600']
    depends_on:
      files: {condition: service_healthy}
      server: {condition: service_healthy}
    volumes:
    - files-port-depot:/coalition:ro
    - state-port-depot:/coalition/state
    - public:/coalition/state/public:ro
    - secret-port-depot:/coalition/state/secrets/port-depot:ro
    - journal-port-depot:/coalition/state/journals/port-depot
  sela:
    image: sutler:ddd0ea20ea07
    pull_policy: never
    init: true
    restart: unless-stopped
    cap_drop: [ALL]
    security_opt: ['no-new-privileges:true']
    environment: {TZ: '${TZ:-UTC}', SUTLER_HOST: server}
    command: [run, ., sela, --wait, '600']
    depends_on:
      files: {condition: service_healthy}
      server: {condition: service_healthy}
    volumes:
    - files-sela:/coalition:ro
    - state-sela:/coalition/state
    - public:/coalition/state/public:ro
    - secret-sela:/coalition/state/secrets/sela:ro
    - journal-sela:/coalition/state/journals/sela
  amara:
    image: sutler:ddd0ea20ea07
    pull_policy: never
    init: true
    restart: unless-stopped
    cap_drop: [ALL]
    security_opt: ['no-new-privileges:true']
    environment: {TZ: '${TZ:-UTC}', SUTLER_HOST: server}
    command: [run, ., amara, --wait, '600']
    depends_on:
      files: {condition: service_healthy}
      server: {condition: service_healthy}
    volumes:
    - files-amara:/coalition:ro
    - state-amara:/coalition/state
    - public:/coalition/state/public:ro
    - secret-amara:/coalition/state/secrets/amara:ro
    - journal-amara:/coalition/state/journals/amara
  tomas:
    image: sutler:ddd0ea20ea07
    pull_policy: never
    init: true
    restart: unless-stopped
    cap_drop: [ALL]
    security_opt: ['no-new-privileges:true']
    environment: {TZ: '${TZ:-UTC}', SUTLER_HOST: server}
    command: [run, ., tomas, --wait, '600']
    depends_on:
      files: {condition: service_healthy}
      server: {condition: service_healthy}
    volumes:
    - files-tomas:/coalition:ro
    - state-tomas:/coalition/state
    - public:/coalition/state/public:ro
    - secret-tomas:/coalition/state/secrets/tomas:ro
    - journal-tomas:/coalition/state/journals/tomas
  mei:
    image: sutler:ddd0ea20ea07
    pull_policy: never
    init: true
    restart: unless-stopped
    cap_drop: [ALL]
    security_opt: ['no-new-privileges:true']
    environment: {TZ: '${TZ:-UTC}', SUTLER_HOST: server}
    command: [run, ., mei, --wait, '600']
    depends_on:
      files: {condition: service_healthy}
      server: {condition: service_healthy}
    volumes:
    - files-mei:/coalition:ro
    - state-mei:/coalition/state
    - public:/coalition/state/public:ro
    - secret-mei:/coalition/state/secrets/mei:ro
    - journal-mei:/coalition/state/journals/mei
  jonah:
    image: sutler:ddd0ea20ea07
    pull_policy: never
    init: true
    restart: unless-stopped
    cap_drop: [ALL]
    security_opt: ['no-new-privileges:true']
    environment: {TZ: '${TZ:-UTC}', SUTLER_HOST: server}
    command: [run, ., jonah, --wait, '600']
    depends_on:
      files: {condition: service_healthy}
      server: {condition: service_healthy}
    volumes:
    - files-jonah:/coalition:ro
    - state-jonah:/coalition/state
    - public:/coalition/state/public:ro
    - secret-jonah:/coalition/state/secrets/jonah:ro
    - journal-jonah:/coalition/state/journals/jonah
  ines:
    image: sutler:ddd0ea20ea07
    pull_policy: never
    init: true
    restart: unless-stopped
    cap_drop: [ALL]
    security_opt: ['no-new-privileges:true']
    environment: {TZ: '${TZ:-UTC}', SUTLER_HOST: server}
    command: [run, ., ines, --wait, '600']
    depends_on:
      files: {condition: service_healthy}
      server: {condition: service_healthy}
    volumes:
    - files-ines:/coalition:ro
    - state-ines:/coalition/state
    - public:/coalition/state/public:ro
    - secret-ines:/coalition/state/secrets/ines:ro
    - journal-ines:/coalition/state/journals/ines
  dashboard:
    image: sutler:ddd0ea20ea07
    pull_policy: never
    init: true
    restart: unless-stopped
    cap_drop: [ALL]
    security_opt: ['no-new-privileges:true']
    environment: {TZ: '${TZ:-UTC}'}
    command: [dashboard, ., --listen, '0.0.0.0', --port, '${SUTLER_DASHBOARD_PORT:-8642}']
    ports: ['127.0.0.1:${SUTLER_DASHBOARD_PORT:-8642}:${SUTLER_DASHBOARD_PORT:-8642}']
    networks: [dashboard]
    depends_on:
      files: {condition: service_healthy}
    volumes:
    - coalition:/coalition:ro
    - dashboard:/coalition/state
    - journal-medical-team:/coalition/state/journals/medical-team
    - journal-shelter-team:/coalition/state/journals/shelter-team
    - journal-air-wing:/coalition/state/journals/air-wing
    - journal-navy:/coalition/state/journals/navy
    - journal-warehouse:/coalition/state/journals/warehouse
    - journal-port-depot:/coalition/state/journals/port-depot
    - journal-sela:/coalition/state/journals/sela
    - journal-amara:/coalition/state/journals/amara
    - journal-tomas:/coalition/state/journals/tomas
    - journal-mei:/coalition/state/journals/mei
    - journal-jonah:/coalition/state/journals/jonah
    - journal-ines:/coalition/state/journals/ines
networks:
  dashboard: {}
volumes:
  coalition: {}
  server: {}
  public: {}
  dashboard: {}
  files-medical-team: {}
  state-medical-team: {}
  secret-medical-team: {}
  journal-medical-team: {}
  files-shelter-team: {}
  state-shelter-team: {}
  secret-shelter-team: {}
  journal-shelter-team: {}
  files-air-wing: {}
  state-air-wing: {}
  secret-air-wing: {}
  journal-air-wing: {}
  files-navy: {}
  state-navy: {}
  secret-navy: {}
  journal-navy: {}
  files-warehouse: {}
  state-warehouse: {}
  secret-warehouse: {}
  journal-warehouse: {}
  files-port-depot: {}
  state-port-depot: {}
  secret-port-depot: {}
  journal-port-depot: {}
  files-sela: {}
  state-sela: {}
  secret-sela: {}
  journal-sela: {}
  files-amara: {}
  state-amara: {}
  secret-amara: {}
  journal-amara: {}
  files-tomas: {}
  state-tomas: {}
  secret-tomas: {}
  journal-tomas: {}
  files-mei: {}
  state-mei: {}
  secret-mei: {}
  journal-mei: {}
  files-jonah: {}
  state-jonah: {}
  secret-jonah: {}
  journal-jonah: {}
  files-ines: {}
  state-ines: {}
  secret-ines: {}
  journal-ines: {}
