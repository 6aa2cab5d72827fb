-- A small Agent Client Protocol client for Neovim 0.7 and later. See README.md.

local M = { command = { "rein", "acp" } }

local job, session, chat
local next_id, waiting, titles = 0, {}, {}

local function split(text)
  return vim.split(text, "\n", { plain = true })
end

local function scratch_buffer(filetype)
  local buffer = vim.api.nvim_create_buf(false, true)
  vim.bo[buffer].filetype = filetype
  vim.bo[buffer].modeline = false
  return buffer
end

local function show(text)
  if not chat or not vim.api.nvim_buf_is_loaded(chat) then
    chat = scratch_buffer("markdown")
  end
  if vim.fn.bufwinid(chat) == -1 then
    vim.cmd("vertical botright sbuffer " .. chat .. " | wincmd p")
  end
  local last = vim.api.nvim_buf_get_lines(chat, -2, -1, true)[1]
  vim.api.nvim_buf_set_lines(chat, -2, -1, true, split(last .. text))
  vim.api.nvim_win_set_cursor(vim.fn.bufwinid(chat), { vim.api.nvim_buf_line_count(chat), 0 })
end

local function send(message)
  message.jsonrpc = "2.0"
  vim.fn.chansend(job, vim.json.encode(message) .. "\n")
end

local function request(method, params, on_result)
  next_id = next_id + 1
  waiting[next_id] = on_result
  send({ id = next_id, method = method, params = params })
end

local function loaded_buffer(path)
  for _, buffer in ipairs(vim.api.nvim_list_bufs()) do
    if vim.api.nvim_buf_is_loaded(buffer) and vim.api.nvim_buf_get_name(buffer) == path then
      return buffer
    end
  end
end

-- Each handler of a request calls `reply` once, or raises an error.
local handlers = {}

handlers["session/update"] = function(params)
  local update = params.update
  if update.sessionUpdate == "agent_message_chunk" then
    show(update.content.text or "")
  elseif update.sessionUpdate == "tool_call" then
    titles[update.toolCallId] = update.title
  elseif update.status == "completed" or update.status == "failed" then
    show(("\n[%s: %s]\n"):format(titles[update.toolCallId], update.status))
  end
end

handlers["session/request_permission"] = function(params, reply)
  local parts = { params.toolCall.title }
  for _, part in ipairs(params.toolCall.content or {}) do
    if part.type == "diff" then
      local old = part.oldText ~= vim.NIL and part.oldText or ""
      table.insert(parts, vim.diff(old, part.newText, { ctxlen = 3 }))
    elseif part.type == "content" then
      table.insert(parts, part.content.text or "")
    end
  end
  local preview = scratch_buffer("diff")
  vim.api.nvim_buf_set_lines(preview, 0, -1, true, split(table.concat(parts, "\n")))
  vim.cmd("topleft sbuffer " .. preview .. " | redraw")
  local function name_of(option)
    return option.name
  end
  vim.ui.select(params.options, { prompt = "rein asks:", format_item = name_of }, function(option)
    vim.api.nvim_buf_delete(preview, { force = true })
    local chosen = option and { outcome = "selected", optionId = option.optionId }
    reply({ outcome = chosen or { outcome = "cancelled" } })
  end)
end

handlers["fs/read_text_file"] = function(params, reply)
  local buffer = loaded_buffer(params.path)
  -- An unchanged buffer may be older than the disk, which rein reads after this error.
  assert(buffer and vim.bo[buffer].modified, "the file has no unsaved changes")
  reply({ content = table.concat(vim.api.nvim_buf_get_lines(buffer, 0, -1, true), "\n") })
end

handlers["fs/write_text_file"] = function(params, reply)
  local buffer = loaded_buffer(params.path)
  if buffer then -- rein itself writes a file that is not open.
    local text = params.content:gsub("\r\n", "\n"):gsub("\n$", "")
    vim.api.nvim_buf_set_lines(buffer, 0, -1, true, split(text))
    vim.api.nvim_buf_call(buffer, function()
      vim.cmd("silent write")
    end)
  end
  reply(vim.empty_dict())
end

local function receive(message)
  if not message.method then
    local on_result = waiting[message.id]
    waiting[message.id] = nil
    if message.error then
      return show("\n" .. message.error.message .. "\n")
    end
    return on_result(message.result)
  end
  local function reply(result)
    send({ id = message.id, result = result })
  end
  local ok, why = pcall(handlers[message.method], message.params, reply)
  if not ok and message.id then
    send({ id = message.id, error = { code = -32603, message = why } })
  end
end

local function start()
  local partial = ""
  job = vim.fn.jobstart(M.command, {
    on_stdout = function(_, pieces)
      pieces[1] = partial .. pieces[1]
      partial = table.remove(pieces)
      for _, line in ipairs(pieces) do
        receive(vim.json.decode(line))
      end
    end,
    on_exit = function()
      job, session = nil, nil
    end,
  })
  local files = { readTextFile = true, writeTextFile = true }
  request("initialize", { protocolVersion = 1, clientCapabilities = { fs = files } }, function() end)
end

function M.prompt(text)
  if not job then
    start()
  end
  if not session then
    return request("session/new", { cwd = vim.fn.getcwd(), mcpServers = {} }, function(result)
      session = session or result.sessionId
      M.prompt(text)
    end)
  end
  show("> " .. text .. "\n\n")
  local params = { sessionId = session, prompt = { { type = "text", text = text } } }
  request("session/prompt", params, function(result)
    show("\n(" .. result.stopReason .. ")\n\n")
  end)
end

function M.cancel()
  if session then
    send({ method = "session/cancel", params = { sessionId = session } })
  end
end

vim.api.nvim_create_user_command("Rein", function(command)
  M.prompt(command.args)
end, { nargs = "+" })
vim.api.nvim_create_user_command("ReinCancel", M.cancel, {})

return M
