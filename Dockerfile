FROM node:22-slim AS build
WORKDIR /opt/reach
COPY package.json package-lock.json ./
RUN npm ci --ignore-scripts
COPY . .
RUN npm run build && npm prune --omit=dev --ignore-scripts

FROM node:22-slim
COPY --from=build /opt/reach/package.json /opt/reach/
COPY --from=build /opt/reach/node_modules /opt/reach/node_modules
COPY --from=build /opt/reach/dist /opt/reach/dist
# Mount the folder that reach-gen wrote at /app/generated.
RUN install -d -o node -g node /app /app/.reach
WORKDIR /app
USER node
EXPOSE 8787
HEALTHCHECK CMD ["node", "-e", "fetch('http://127.0.0.1:8787/health').then(({ ok }) => process.exit(ok ? 0 : 1))"]
ENTRYPOINT ["node", "/opt/reach/dist/runtime/bin.js"]
CMD ["serve", "--host", "0.0.0.0"]
