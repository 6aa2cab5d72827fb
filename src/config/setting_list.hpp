#pragma once

/// Declares every key of an agent file, as `ROW(key, member, type, reader, description)`.
///
/// A row is expanded into the member (settings.hpp), its parsing (agent_file.cpp), its merging
/// across layers (settings.cpp) and its line in `rein check`. After changing a row, run
/// scripts/generate_agent_schema.py, which updates the JSON Schema for editors.
///
/// - A key with a dot is a member of a map: `acp.name` is `name` under `acp`.
/// - The type must have an empty value that means "not set". The type also selects how layers merge
///   (`merge_setting` in settings.cpp) and how the value is shown (`show_value` in
///   cli/settings_commands.cpp). For a `std::optional`, the last layer that sets it wins.
/// - The reader is a member of `Field`, or a function that agent_file.cpp can see.
///
/// An untrusted project cannot set a key unless `Settings::tightening` lets it through.

// clang-format off

/// These are the members of `ModelSettings`, which a profile may also set.
#define REIN_MODEL_SETTINGS(ROW)                                                                   \
  ROW("provider", provider, std::string, provider,                                                 \
      "Where the model runs. Without it rein looks for a server, then for a key.")                 \
  ROW("model", model, std::string, word, "The model's name, or a .gguf file.")                     \
  ROW("baseUrl", base_url, std::string, url, "The server, such as http://127.0.0.1:8080/v1.")      \
  ROW("apiKeyEnv", key_variable, std::string, variable_name,                                       \
      "The variable that holds the key, never the key itself.")                                    \
  ROW("contextWindow", context_window, std::optional<std::size_t>, at_least<512>,                  \
      "Tokens. Without it the server is asked.")                                                   \
  ROW("sampling", sampling, json::Object, sampling, "Passed to the server.")                       \
  ROW("thinking", thinking, std::optional<Thinking>, &Field::choice<Thinking>,                     \
      "How hard the model thinks.")                                                                \
  ROW("firstTokenTimeout", first_token_timeout, std::optional<Duration>, &Field::duration,         \
      "The longest wait for a reply to begin.")                                                    \
  ROW("watchdogTimeout", watchdog_timeout, std::optional<Duration>, &Field::duration,              \
      "The longest silence inside a reply.")                                                       \
  ROW("retryTimeout", retry_timeout, std::optional<Duration>, &Field::duration,                    \
      "How long a rate limit or an overload is waited out.")                                       \
  ROW("fallback", fallback, std::optional<std::vector<std::string>>, &Field::texts,                \
      "The profiles to move to, in order, when this model is down.")                               \
  ROW("keepLoaded", keep_loaded, std::optional<Duration>, &Field::duration,                        \
      "How long rein's own model server outlasts its last session.")                               \
  ROW("price", price, std::optional<Price>, price, "Dollars a million tokens.")                    \
  ROW("apiKeyCommand", key_command, std::optional<KeyCommand>, read_key_command,                   \
      "A shell line that prints the key. It runs again when the key is refused.")                  \
  ROW("headers", headers, RequestHeaders, read_request_headers,                                    \
      "HTTP headers for the model's server. A value may hold ${VARIABLE}.")                        \
  ROW("region", region, std::string, word, "The region of Bedrock, or the location of Vertex.")    \
  ROW("cloudProject", cloud_project, std::string, word, "The Google Cloud project, for Vertex.")

/// These are the members of `Settings`.
#define REIN_SETTINGS(ROW)                                                                         \
  ROW("profiles", profiles, Profiles, profiles, "Named model settings, for --profile and /model.") \
  ROW("system", system, std::optional<std::string>, &Field::text, "Replaces the system prompt.")   \
  ROW("maxTurns", max_turns, std::optional<std::size_t>, at_least<1>,                              \
      "Model calls for one prompt.")                                                               \
  ROW("maxCost", max_cost, std::optional<double>, &Field::amount,                                  \
      "Dollars, after which no call is made.")                                                     \
  ROW("bashTool", bash_tool, std::optional<bool>, &Field::boolean, "The bash and job tools.")      \
  ROW("editTools", edit_tools, std::optional<bool>, &Field::boolean,                               \
      "read, write, edit, grep and glob.")                                                         \
  ROW("agentsMd.enabled", agents_md, std::optional<bool>, &Field::boolean,                         \
      "Whether to load AGENTS.md.")                                                                \
  ROW("yolo", yolo, std::optional<bool>, &Field::boolean, "Short for permissions.mode: yolo.")     \
  ROW("permissions.mode", mode, std::optional<Mode>, &Field::choice<Mode>, "By default auto.")     \
  ROW("sandbox", sandbox, SandboxSettings, read_sandbox, "Where commands run.")                    \
  ROW("harness", harness, std::optional<HarnessKind>, &Field::choice<HarnessKind>,                 \
      "By default it is chosen by the model.")                                                     \
  ROW("guided", guidance, std::optional<Guidance>, guidance, "The parts of the guided harness.")   \
  ROW("taskProfile", task_profile, std::optional<std::string>, word,                               \
      "The profile that --task uses.")                                                             \
  ROW("attempts", attempts, std::optional<std::size_t>, at_least<1>,                               \
      "How often a task with `verify` is tried from the same start.")                              \
  ROW("escalate", escalate, std::optional<std::string>, word,                                      \
      "The profile that takes over a failed task.")                                                \
  ROW("planTool", plan_tool, std::optional<bool>, &Field::boolean, "The plan tool.")               \
  ROW("fetchContentTool", fetch_tool, std::optional<bool>, &Field::boolean, "The fetch tool.")     \
  ROW("webSearch.url", web_search_url, std::string, url,                                           \
      "The SearXNG server that the web_search tool asks.")                                         \
  ROW("askUserTool", ask_user_tool, std::optional<bool>, &Field::boolean, "The ask_user tool.")    \
  ROW("displayHooks", display_hooks, std::optional<bool>, &Field::boolean,                         \
      "Show each hook's verdict.")                                                                 \
  ROW("skillsDir", skills_dir, std::optional<std::string>, folder_name,                            \
      "A folder of skills; empty turns them off.")                                                 \
  ROW("docsDir", docs_dir, std::optional<std::string>, folder_name,                                \
      "A folder of documents to search.")                                                          \
  ROW("embeddings", embeddings, std::optional<Embeddings>, embeddings,                             \
      "The model for searching by meaning.")                                                       \
  ROW("recall", recall, std::optional<Recall>, recall,                                             \
      "Add matching earlier messages to a prompt.")                                                \
  ROW("checkpoints", checkpoints, std::optional<CheckpointSettings>, checkpoints,                  \
      "What /undo goes back to.")                                                                  \
  ROW("bell", bell, std::optional<bool>, &Field::boolean, "Ring when rein waits for you.")         \
  ROW("relay", relay, std::optional<std::string>, relay, "The relay for rooms, or off.")           \
  ROW("idleTimeout", idle_timeout, std::optional<Duration>, &Field::duration,                      \
      "After which an idle detached session exits.")                                               \
  ROW("extensions", extensions, std::optional<bool>, &Field::boolean,                              \
      "Whether to look for extensions.")                                                           \
  ROW("agents", agents, std::optional<AgentLimits>, agent_limits, "Limits of subagents.")         \
  ROW("description", description, std::optional<std::string>, &Field::text,                        \
      "For a subagent: when to use it.")                                                          \
  ROW("acp.name", acp_name, std::string, word, "The agent's name, for programs.")                  \
  ROW("acp.title", acp_title, std::string, word, "The agent's name, for people.")                  \
  ROW("tools", tools, std::vector<ToolDeclaration>, read_tools, "Your own tools.")                 \
  ROW("hooks", hooks, std::vector<HookDeclaration>, read_hooks,                                    \
      "Programs that guard or watch, by event.")                                                   \
  ROW("claudeHooks.project", claude_project_hooks, std::optional<bool>, &Field::boolean,           \
      "Run the project's Claude Code hooks.")                                                      \
  ROW("claudeHooks.user", claude_user_hooks, std::optional<bool>, &Field::boolean,                 \
      "Run your own Claude Code hooks.")                                                           \
  ROW("verify", verify, std::optional<std::string>, word,                                          \
      "A task is done only when this command passes.")                                             \
  ROW("mcpServers", mcp_servers, std::optional<McpServers>, read_mcp_servers,                      \
      "MCP servers, by name.")

/// These rows declare no members, because they fill the lists of `Settings::rules`.
#define REIN_RULE_SETTINGS(ROW)                                                                    \
  ROW("permissions.allow", rules.allow, std::vector<Rule>, read_rules,                             \
      "Rules such as bash(git status *).")                                                         \
  ROW("permissions.ask", rules.ask, std::vector<Rule>, read_rules,                                 \
      "Rules for calls that always ask.")                                                          \
  ROW("permissions.deny", rules.deny, std::vector<Rule>, read_rules,                               \
      "Rules for calls that never run.")                                                           \
  ROW("permissions.protect", rules.protect, std::vector<std::string>, path_patterns,               \
      "Paths that the agent never writes.")

// clang-format on
