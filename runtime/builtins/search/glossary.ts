/**
 * Software's own terms in Chinese, and their English. Embedding models know these badly: to them a 仓库 is only a shop,
 * and a 分支 nothing at all.
 */
const GLOSSARY = `
用户 user | 账号 账户 帐号 account | 成员 member | 管理员 administrator | 员工 employee | 同事 colleague | 客户 顾客 customer
联系人 contact | 供应商 vendor | 组织 organization | 公司 company | 团队 team | 部门 department | 群组 用户组 group
工作区 工作空间 workspace | 角色 role | 权限 permission | 访问 access | 资料 profile | 头像 avatar | 昵称 nickname | 密码 password
密钥 公钥 key | 令牌 token | 证书 certificate | 登录 login | 登出 注销 logout | 注册 register | 会话 session | 协作者 collaborator
仓库 repository, warehouse | 代码库 repository | 分支 branch | 提交 commit, submit | 合并 merge | 拉取请求 pull request
合并请求 merge request | 推送 push | 复刻 派生 分叉 fork | 代码 code | 版本 version | 发布 release, publish | 构建 build
流水线 pipeline | 工作流 workflow | 部署 deployment | 环境 environment | 变量 variable | 配置 configuration | 设置 setting
问题 议题 issue | 工单 ticket | 缺陷 bug | 任务 task | 子任务 subtask | 待办 todo | 项目 project | 里程碑 milestone | 看板 board
迭代 冲刺 sprint | 标签 label | 分类 类别 category | 状态 status | 优先级 priority | 截止 deadline | 依赖 dependency
负责人 assignee | 分配 指派 assign | 审查 审核 评审 review | 批准 审批 通过 approve | 拒绝 驳回 reject | 模板 template | 字段 field
评论 留言 comment | 备注 笔记 note | 回复 reply | 消息 message | 私信 私聊 direct message | 频道 channel | 话题 主题 topic, thread
表情 emoji | 点赞 收藏 like | 星标 加星 star | 书签 bookmark | 置顶 pin | 关注 follow | 粉丝 follower | 订阅 subscription
通知 notification | 提醒 reminder | 告警 报警 alert | 邮件 邮箱 email | 短信 sms | 电话 phone, call | 通话 call | 邀请 invite
静音 mute | 勿扰 do not disturb | 在线 online | 封禁 屏蔽 拉黑 ban | 踢出 移出 kick | 加入 join, add | 退出 离开 leave | 草稿 draft
文件 file | 文件夹 folder | 目录 directory, catalog | 文档 document | 附件 attachment | 图片 照片 image | 视频 video | 链接 link
缩略图 thumbnail | 回收站 垃圾箱 trash | 元数据 metadata | 共享 分享 share | 上传 upload | 下载 download | 导入 import | 导出 export
复制 拷贝 副本 copy | 移动 移到 move | 重命名 改名 rename | 归档 存档 archive | 恢复 还原 restore, resume | 备份 backup | 快照 snapshot
锁定 lock | 解锁 unlock | 私有 private | 公开 public | 保护 protection | 签名 签署 sign | 历史 history | 日志 log | 统计 statistics
订单 order | 商品 产品 product | 价格 price | 库存 stock | 购物车 cart | 结账 结算 checkout | 发货 ship | 物流 配送 快递 shipping
退货 return | 退款 退钱 refund | 付款 支付 payment | 扣款 扣费 收费 charge | 发票 账单 invoice | 收据 receipt | 报价 quote | 余额 balance
转账 transfer | 提现 payout | 交易 transaction | 银行卡 信用卡 card | 优惠 折扣 discount | 争议 拒付 dispute | 税 tax | 套餐 plan
费用 cost | 用量 usage | 额度 配额 quota | 地址 address | 报表 报告 report | 合同 contract | 线索 lead | 商机 deal
会议 meeting | 日历 日程 calendar | 活动 事件 event | 预订 预约 booking | 请假 休假 time off | 定时 schedule | 房间 room
歌 track | 歌单 播放列表 playlist | 歌手 艺人 artist | 专辑 album | 播客 podcast | 播放 play | 音量 volume | 电影 movie | 队列 queue
服务器 server | 虚拟机 virtual machine | 数据库 database | 集群 cluster | 节点 node | 容器 container | 镜像 image, mirror | 磁盘 disk
域名 domain | 防火墙 firewall | 命名空间 namespace | 缓存 cache | 设备 device | 应用 application | 插件 plugin | 集成 integration
搜索 查找 search | 发送 send | 取消 cancel | 撤销 撤回 作废 revoke, void | 关闭 close | 打开 open | 完成 complete | 开始 启动 start
停止 终止 stop | 暂停 pause | 重启 restart | 重试 retry | 运行 执行 run | 启用 开启 激活 enable | 禁用 停用 disable | 重置 reset
验证 校验 verify | 比较 对比 compare | 排序 sort | 推荐 recommend | 最新 最近 latest | 当前 正在 current | 多少 how many | 谁 who`;

const ENGLISH = new Map(
  GLOSSARY.trim()
    .split(/\s*[|\n]\s*/)
    .flatMap((line) => {
      const at = line.search(/[a-z]/);
      const terms = line.slice(0, at).trim().split(" ");
      return terms.map((term) => [term, line.slice(at).split(", ")] as const);
    }),
);

/** Longest first, so that 文件夹 is not taken for 文件. */
export const GLOSSARY_TERM = new RegExp([...ENGLISH.keys()].sort((a, b) => b.length - a.length).join("|"), "g");

export const englishFor = (term: string): readonly string[] => ENGLISH.get(term) ?? [];
