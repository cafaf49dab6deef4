# Each ${NAME} is a key of the Secret named shopwatch-alerts.
relay:
  token: ${RELAY_TOKEN}
  receivers:
    - type: dingtalk # or feishu, wecom, slack
      url: ${CHAT_URL}
      secret: ${CHAT_SECRET} # for dingtalk and feishu
