package com.example;

import dev.ratelimit.RateLimited;
import org.springaicommunity.mcp.annotation.McpTool;
import org.springframework.ai.tool.annotation.Tool;
import org.springframework.stereotype.Service;

@Service
public class Weather {

    @RateLimited("forecasts")
    @Tool(description = "Tomorrow's weather")
    @McpTool(description = "Tomorrow's weather")
    public String forecast() {
        return "sunny";
    }
}
