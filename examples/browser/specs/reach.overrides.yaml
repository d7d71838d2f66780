apis:
  web:
    source:
      mcp:
        command:
          [
            playwright-mcp,
            --isolated,
            --headless,
            --no-webmcp,
            --config,
            chromium.json,
            --allowed-origins,
            "http://127.0.0.1:4310",
          ]
    # Only the tools named below exist. Those that run scripts or upload files do not.
    include: []
    defaults: { timeout_ms: 90000 }
    tools:
      browser_navigate:
        name: open_page
        effect: read
        params:
          url: { pattern: '^http://127\.0\.0\.1:4310/' }
      browser_snapshot:
        name: read_page
        effect: read
        polling: true
        # Its other arguments include a file to write.
        expose: [depth]
      browser_fill_form:
        name: fill_form
        approval: none
        repeatable: true
      browser_click:
        name: click
        approval: confirm
        expose: [target, element]
